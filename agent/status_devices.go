package agent

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"weir/configs"
	"weir/pipeline"
	"weir/status"
	"weir/stream"
)

// A pass over all devices works this long at a time, and then leaves the loop to the messages for a moment.
const (
	passSlice = 4 * time.Millisecond
	passPause = time.Millisecond
)

var errReloaded = errors.New("the config was reloaded meanwhile; ask again")

// Devices implements status.Source.
func (m *monitor) Devices(ctx context.Context, visit func(*status.Device)) error {
	resume, stop := iter.Pull(func(pause func(struct{}) bool) { m.visitDevices(visit, pause) })
	defer m.ask(context.WithoutCancel(ctx), stop) //nolint:errcheck // it fails only as the agent stops
	var pipelines *configs.Pipeline               // the first: a reload replaces them all
	for more, reloaded := true, false; ; time.Sleep(passPause) {
		err := m.ask(ctx, func() {
			pipelines = cmp.Or(pipelines, &m.settings.Pipelines[0])
			if reloaded = pipelines != &m.settings.Pipelines[0]; !reloaded {
				_, more = resume()
			}
		})
		if reloaded {
			return errReloaded
		}
		if err != nil || !more {
			return err
		}
	}
}

func (m *monitor) visitDevices(visit func(*status.Device), pause func(struct{}) bool) {
	const visitsPerClockReading = 64
	var d status.Device
	var describers []deviceDescriber
	for i := range m.settings.Pipelines {
		describers = append(describers, m.describerOf(i))
	}
	resumed, visits := m.running(), 0
	m.graph.Devices(func(info *pipeline.DeviceInfo) bool {
		describers[info.Pipeline].describe(&d, info, resumed)
		visit(&d)
		if visits++; visits%visitsPerClockReading != 0 || m.running()-resumed < passSlice {
			return true
		}
		goOn := pause(struct{}{})
		resumed = m.running()
		return goOn
	})
}

// Device implements status.Source.
func (m *monitor) Device(ctx context.Context, pipelineName string, id []byte) (detail *status.DeviceDetail, err error) {
	err = m.ask(ctx, func() {
		index := m.pipelineNamed(pipelineName)
		found, ok := m.graph.Device(index, string(id))
		if !ok {
			return
		}
		detail = &status.DeviceDetail{
			Windows: []status.Window{}, MoreWindows: len(found.Windows) == pipeline.MaxWindows, Recent: m.recent.Watch(pipelineName, found.Key),
			Gathered: len(found.Key) < len(found.Labels), Episodes: m.describeEpisodes(index, string(id)),
		}
		m.describerOf(index).describe(&detail.Device, &found.DeviceInfo, m.running())
		for _, w := range found.Windows {
			detail.Windows = append(detail.Windows, status.Window{
				Start: w.Start.UTC(), End: timeOrZero(w.End), Readings: uint64(w.Readings), Supplement: w.Supplement,
			})
		}
	})
	return detail, err
}

// pipelineNamed returns its index, or -1.
func (m *monitor) pipelineNamed(name string) int {
	return slices.IndexFunc(m.settings.Pipelines, func(p configs.Pipeline) bool { return p.Name == name })
}

// deviceDescriber has what the devices of one pipeline share.
type deviceDescriber struct {
	graph      *pipeline.Graph
	config     *configs.Pipeline
	clocks     pipeline.Clocks
	zoneOffset *status.Seconds
}

func (m *monitor) describerOf(index int) deviceDescriber {
	d := deviceDescriber{graph: m.graph, config: &m.settings.Pipelines[index], clocks: m.graph.Clocks(index)}
	if d.clocks.ZoneOffset != nil {
		d.zoneOffset = new(status.In(*d.clocks.ZoneOffset))
	}
	return d
}

// describe reuses d's slices.
func (from deviceDescriber) describe(d *status.Device, info *pipeline.DeviceInfo, now time.Duration) {
	p := from.config
	*d = status.Device{
		Pipeline: p.Name, ID: append(d.ID[:0], info.Device...), Labels: d.Labels[:0], Derived: p.From != "",
		SilentFor: status.In(max(now-info.LastHeard.Duration(), 0)), Interval: status.In(info.Interval.Duration()),
		HasClock: !info.OnArrival, ClockOffset: status.In(info.Offset.Duration()), Steady: info.SteadyOffset(), Watermark: timeOrZero(info.Watermark),
		Readings: uint64(info.Readings), Stragglers: uint64(info.Stragglers), MaxDisorder: status.In(info.MaxDisorder.Duration()), Backlog: uint64(info.Backlog),
		TooLate: uint64(info.TooLate), Duplicates: uint64(info.Duplicates), OutOfOrderness: status.In(time.Duration(p.Watermark.OutOfOrderness)),
		Resets: uint64(info.Resets), Dips: uint64(info.Dips), Spikes: uint64(info.Spikes),
		TakesAnyAge: p.AllowedLateness == nil, ZoneOffset: from.zoneOffset,
	}
	d.PutBack = info.Offset.Duration() > time.Minute && info.Backlog > 0 && from.graph.ClockWasPutBack(info.Pipeline, info.Device)
	if fault := from.clocks.Fault(info.Device); fault != nil {
		d.TimeFault = fault.Error()
	}
	for _, label := range info.Labels {
		d.Labels = append(d.Labels, label.Value)
	}
}

func timeOrZero(t stream.Time) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.UTC()
}
