package status

import (
	"bytes"
	"context"
	"slices"
	"strings"
)

// DeviceList is the first few of the devices that a search found, those in trouble first.
type DeviceList struct {
	Census
	Found    int       `json:"found"`
	Devices  []*Device `json:"devices"`
	Advice   []string  `json:"advice"`   // about all devices, found or not
	Refusals []Refusal `json:"refusals"` // those whose topic or payload has the text that was searched for
}

// shortlist keeps the first limit devices of any number, in the space of twice that many.
type shortlist struct {
	limit   int
	offered int
	kept    []*Device // those past its length are spare
	trimmed bool
}

func (s *shortlist) offer(d *Device) {
	s.offered++
	if s.limit == 0 || s.trimmed && compareDevices(d, s.kept[s.limit-1]) >= 0 {
		return
	}
	if s.kept == nil {
		s.kept = make([]*Device, 0, 2*s.limit)
	}
	last := len(s.kept)
	s.kept = s.kept[:last+1]
	if s.kept[last] == nil {
		s.kept[last] = new(Device)
	}
	s.kept[last].copyFrom(d)
	if len(s.kept) == cap(s.kept) {
		s.trim()
	}
}

func (s *shortlist) trim() {
	slices.SortFunc(s.kept, compareDevices)
	s.kept, s.trimmed = s.kept[:min(s.limit, len(s.kept))], true
}

func (s *shortlist) finish() []*Device {
	s.trim()
	for _, d := range s.kept {
		d.describe()
	}
	return append([]*Device{}, s.kept...)
}

// search matches devices by part of their name, in any case, without allocating.
type search struct {
	text        []byte
	name, lower []byte
}

func newSearch(text string) *search {
	return &search{text: appendLower(nil, []byte(strings.TrimSpace(text)))}
}

func (s *search) finds(d *Device) bool {
	s.name = d.appendName(s.name[:0])
	s.lower = appendLower(s.lower[:0], s.name)
	return bytes.Contains(s.lower, s.text)
}

func (s *search) findsText(text string) bool {
	return bytes.Contains(appendLower(nil, []byte(text)), s.text)
}

// eachDevice makes a pass. It gives heard what each pipeline has heard of a device, and then gives visit the device as a whole.
func eachDevice(ctx context.Context, source Source, heard, visit func(*Device)) error {
	var whole Device
	err := source.Devices(ctx, func(d *Device) {
		if d.Derived {
			return
		}
		heard(d)
		if len(d.Labels) > 0 && slices.Equal(d.Labels, whole.Labels) {
			whole.join(d)
			return
		}
		if len(whole.Pipelines) > 0 {
			visit(&whole)
		}
		whole.copyFrom(d)
		whole.Pipelines = append(whole.Pipelines, d.Pipeline)
	})
	if len(whole.Pipelines) > 0 {
		visit(&whole)
	}
	return err
}

func listDevices(ctx context.Context, source Source, text string, limit int) (*DeviceList, error) {
	list := DeviceList{Refusals: []Refusal{}}
	var habits fleet
	wanted, first := newSearch(text), shortlist{limit: limit}
	err := eachDevice(ctx, source, habits.add, func(d *Device) {
		list.add(d)
		habits.addWhole(d)
		if text == "" || wanted.finds(d) {
			first.offer(d)
		}
	})
	if err != nil {
		return nil, err
	}
	list.Found, list.Devices, list.Advice = first.offered, first.finish(), habits.advice()
	if len(wanted.text) == 0 {
		return &list, nil
	}
	snapshot, err := source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range snapshot.knownRefusals() {
		if wanted.findsText(r.Topic) || wanted.findsText(r.Payload) {
			list.Refusals = append(list.Refusals, r)
		}
	}
	return &list, nil
}

// knownRefusals adds to the last few those that end a streak, which noise from other devices does not push out.
func (s *Snapshot) knownRefusals() []Refusal {
	known := slices.Clone(s.Refusals)
	for i := range s.Pipelines {
		for _, streak := range s.Pipelines[i].Streaks {
			if !slices.Contains(known, streak.Latest) {
				known = append(known, streak.Latest)
			}
		}
	}
	return known
}

// DeviceReport answers "what became of this device?".
type DeviceReport struct {
	Name      string          `json:"name"`
	Found     int             `json:"found"` // one for each pipeline that has it, or more if a label is shared
	Devices   []*DeviceDetail `json:"devices"`
	Similar   []string        `json:"similar"` // names that contain it, when none is equal
	Refusals  []Refusal       `json:"refusals"`
	Unmatched []string        `json:"unmatched_topics"`
	Advice    []string        `json:"advice"` // where else it may have gone, when none was found
}

const reportedDevices = 8

// reportDevice finds the devices with this whole name, and after them those with it as a label.
func reportDevice(ctx context.Context, source Source, name string) (*DeviceReport, error) {
	wanted := newSearch(name)
	named, labelled, similar := shortlist{limit: reportedDevices}, shortlist{limit: reportedDevices}, shortlist{limit: reportedDevices}
	err := source.Devices(ctx, func(d *Device) {
		switch {
		case !wanted.finds(d):
		case string(wanted.name) == name:
			named.offer(d)
		case slices.Contains(d.Labels, name):
			labelled.offer(d)
		default:
			similar.offer(d)
		}
	})
	if err != nil {
		return nil, err
	}
	found := append(named.finish(), labelled.finish()...)
	report, err := detailDevices(ctx, source, name, found[:min(len(found), reportedDevices)])
	if err != nil {
		return nil, err
	}
	if unlisted := named.offered + labelled.offered - reportedDevices; unlisted > 0 {
		report.Found += unlisted
	}
	if report.Found == 0 {
		for _, d := range similar.finish() {
			if !slices.Contains(report.Similar, d.Name) {
				report.Similar = append(report.Similar, d.Name)
			}
		}
	}
	return report, nil
}

// reportByID finds a device in each pipeline, with no pass over the others. That in the first pipeline comes first.
func reportByID(ctx context.Context, source Source, name, firstPipeline string, id []byte) (*DeviceReport, error) {
	snapshot, err := source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	devices := []*Device{{Pipeline: firstPipeline, ID: id}}
	for i := range snapshot.Pipelines {
		// With no labels, a pipeline has one device, which is not that of another.
		if other := snapshot.Pipelines[i].Name; other != firstPipeline && len(id) > 0 {
			devices = append(devices, &Device{Pipeline: other, ID: id})
		}
	}
	return detailDevices(ctx, source, name, devices)
}

// detailDevices needs only the Pipeline and ID of each device, and makes no pass over the others.
func detailDevices(ctx context.Context, source Source, name string, devices []*Device) (*DeviceReport, error) {
	report := &DeviceReport{Name: name, Devices: []*DeviceDetail{}, Similar: []string{}, Refusals: []Refusal{}, Unmatched: []string{}, Advice: []string{}}
	for _, d := range devices {
		detail, err := source.Device(ctx, d.Pipeline, d.ID)
		if err != nil {
			return nil, err
		}
		if detail != nil {
			detail.describe()
			detail.Advice = detail.advice()
			report.Devices = append(report.Devices, detail)
		}
	}
	report.Found = len(report.Devices)

	snapshot, err := source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if report.Found == 0 {
		report.Advice = untraced(snapshot)
	}
	labels := strings.Split(name, "/")
	for _, r := range snapshot.knownRefusals() {
		if mentions(r.Topic, r.Payload, labels) {
			report.Refusals = append(report.Refusals, r)
		}
	}
	for _, topic := range snapshot.Unmatched {
		if mentions(topic, "", labels) {
			report.Unmatched = append(report.Unmatched, topic)
		}
	}
	return report, nil
}

// mentions reports whether each label is a level of the topic, or a quoted string in the payload.
func mentions(topic, payload string, labels []string) bool {
	levels := strings.Split(topic, "/")
	for _, label := range labels {
		if !slices.Contains(levels, label) && !strings.Contains(payload, `"`+label+`"`) {
			return false
		}
	}
	return true
}
