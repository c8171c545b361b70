package pipeline

import (
	"slices"

	"weir/aggregates"
	"weir/stream"
	"weir/windows"
)

// passWindow gives the pipelines above the readings of a window that they have not had.
func (p *pipeline) passWindow(k *key, w *pane, fresh *aggregates.Set) {
	if len(p.children) > 0 && !fresh.Empty() {
		p.pass(k, parcel{start: w.start, end: w.end, mark: -windows.Forever, set: fresh})
	}
}

// passMark tells the pipelines above how far this key's windows are complete.
func (p *pipeline) passMark(k *key) {
	if len(p.children) > 0 {
		p.pass(k, parcel{end: p.longestWindow(), mark: k.mark})
	}
}

func (p *pipeline) longestWindow() int64 {
	if p.grid == nil {
		return int64(p.Window.MaxSize)
	}
	size, _ := p.grid.Lengths()
	return size + size/8 // months differ
}

func (p *pipeline) pass(k *key, sent parcel) {
	p.labels = stream.SplitLabels(p.labels[:0], k.name)
	for _, child := range p.children {
		m := &child.message
		m.key, m.device, m.values = m.key[:0], append(m.device[:0], k.name...), m.values[:0]
		for _, label := range child.keyLabels {
			if i := slices.Index(p.keyLabels, label); i >= 0 && i < len(p.labels) {
				m.key = stream.Labels(m.key).Append([]byte(p.labels[i]))
			}
		}
		for i := 0; sent.set != nil && i < len(sent.set.Cells); i++ {
			if !sent.set.Cells[i].Empty() {
				m.values = append(m.values, stream.Field{Name: k.layout.fields[i].name, Value: stream.Float(float64(i))})
			}
		}
		if child.receive(sent) != nil { // no limit applies, so the store has failed, which Err reports
			child.stats.Refused++
		}
	}
}

// parcel is part of a window from below, or a mark, or both.
type parcel struct {
	start, end int64
	mark       int64 // -windows.Forever for none
	set        *aggregates.Set
}

// receive counts a parcel for the key and device in p.message, whose values give each field's cell.
func (p *pipeline) receive(from parcel) error {
	m, in := &p.message, &p.in
	s, k, err := p.admit(m.key, m.device, m.values)
	if err != nil {
		return err
	}
	d, mark := in.device, k.mark
	if from.mark > -windows.Forever {
		d.idleAt = p.core.now + (from.end - from.start) + p.patience // it has no more to say until its next window
		mark = p.markAfter(k, d, &d.clock, d.clock.Follow(from.mark, p.core.now))
	}
	if from.set != nil && !from.set.Empty() {
		in.merged.Reset()
		for _, v := range in.Values {
			in.merged.Cell(v.Field, len(k.layout.plans)).Merge(&from.set.Cells[int(v.Number)], k.layout.plans[v.Field])
		}
		in.merged.Readings, in.count = from.set.Readings, from.set.Readings
		in.Time, in.until, in.lateMark = from.start, from.end, -windows.Forever
		p.assignToGrid(k)
		p.stats.Counted += uint64(in.count)
		d.tally.readings += in.count
	}
	p.conclude(k, mark)
	p.release(s, k)
	return nil
}
