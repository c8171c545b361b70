package pipeline

import (
	"fmt"
	"time"

	"weir/aggregates"
	"weir/operator"
	"weir/stream"
)

// fromBelow is part of a window of a pipeline below or of a gateway, or a mark, or both.
type fromBelow struct {
	device, key stream.Labels       // a nil key is worked out from the device
	partial     *aggregates.Partial // may be nil
	mark        stream.Time         // -stream.Forever for none
	quiet       time.Duration       // how long the device may have no more to say
}

// mergeMessage counts a gateway's accumulators, once however often they come.
func (p *pipeline) mergeMessage(body []byte, topic []stream.Label) error {
	m, inbox := &p.message, &p.progress.inbox
	err := m.Decode(body)
	switch {
	case err != nil:
	case inbox.Has(m):
		p.progress.stats.Duplicates += uint64(m.Set.Readings)
	case p.MaxDevices > 0 && inbox.WouldExceed(m, p.MaxDevices):
		err = fmt.Errorf("%w: pipeline %q has heard %d gateways; raise limits.keys", operator.ErrTooManyKeys, p.Name, p.MaxDevices)
	default:
		in := fromBelow{partial: &m.Partial, mark: m.Mark(), quiet: m.End.Sub(m.Start)}
		in.device, in.key, err = m.Identify(p.KeyLabels, topic)
		if err == nil {
			err = p.merge(in)
		}
		if err == nil {
			inbox.Add(m)
		}
	}
	return p.finishStep(err)
}

func (p *pipeline) merge(in fromBelow) error {
	d, err := p.findDevice(in.device)
	if err != nil {
		return err
	}
	if p.KeyBy != nil {
		in.key = p.keyOf(d.device, in.device)
	} else if err := p.admitPartial(d, in); err != nil { // a gateway's windows were not checked with this config
		return err
	}
	d = p.settleDevice(d, in.device)
	now, from := p.now(), &p.element.Origin
	d.heard = now.Running
	if p.KeyBy == nil && d.device.Key != string(in.key) {
		d.device.Key = string(in.key)
	}
	*from = operator.Origin{Device: in.device, Key: in.key, Timing: p.marks.Follow(&d.device.Clock, in.mark, in.quiet, now.Running)}
	for _, b := range p.operators {
		if merger, merges := b.Operator.(operator.Merger); merges {
			h, k := b.open(d, in.key, now)
			h.heard = now.Running
			merger.OnPartial(k, from, in.partial, now)
			b.close(h)
		}
	}
	if in.partial != nil {
		p.progress.stats.Counted += uint64(in.partial.Set.Readings)
		d.device.Tally.Readings += in.partial.Set.Readings
	}
	p.devices.release(d)
	return nil
}

func (p *pipeline) admitPartial(d held, in fromBelow) error {
	for _, b := range p.operators {
		merger, merges := b.Operator.(operator.Merger)
		if !merges {
			continue
		}
		k, err := b.peek(d, in.key)
		if err == nil {
			err = merger.AdmitPartial(k, in.partial)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
