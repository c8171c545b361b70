package pipeline

import (
	"weir/devices"
	"weir/operator"
	"weir/state"
	"weir/state/wire"
	"weir/stream"
)

// A device's name is its own labels, and then any that a lookup gives it. So an edit of its row gives it another
// name. It is still the same device, and its clock and last values move over; its windows are emitted as they stand.

// ownLabels names those that tell devices apart.
func (p *PipelineSpec) ownLabels() []string {
	return p.DeviceLabels[:len(p.DeviceLabels)-len(p.Lookup.DeviceLabels())]
}

// appendName appends the name that a device has here, given one that starts with its own labels.
func (p *PipelineSpec) appendName(to, device stream.Labels) stream.Labels {
	return p.Lookup.AppendLabels(append(to, device.First(len(p.ownLabels()))...))
}

// renameDevices moves each device to the name that it has in the pipeline's heir, which keeps its devices.
func (p *pipeline) renameDevices(heir *pipeline) {
	p.stopExpectingDelisted(heir)
	if p.Lookup.NamesAs(heir.Lookup) {
		return
	}
	p.finishWaiting()
	p.edited = true
	for _, s := range p.stores {
		if !s.ofDevices {
			continue
		}
		var renamed []string
		s.space.Each(func(name string, v state.Value) bool {
			p.name = heir.appendName(p.name[:0], stream.Labels(name))
			if v.(*record).isDevice && string(p.name) != name {
				renamed = append(renamed, name)
			}
			return true
		})
		for _, name := range renamed {
			p.rename(s, []byte(name), heir.appendName(nil, stream.Labels(name)))
			p.graph.table.Trim()
		}
	}
}

func (p *pipeline) rename(s *store, from, to stream.Labels) {
	old, _ := s.find(from)
	if old.record == nil {
		return
	}
	for _, b := range s.operators {
		if b.observer != nil {
			b.retire(old.record, operator.Relisted, p.now())
		} else {
			b.retire(old.record, operator.Edited, p.now())
		}
	}
	// It goes through its stored form, which has nothing of its old name.
	var c wire.Codec
	old.device.Code(&c)
	heard, due := old.heard, old.due
	s.space.Delete(old.slot)

	moved := s.findOrCreate(to, heard)
	moved.isDevice, moved.due, *moved.device = true, due, devices.Device{}
	c.Read(c.Bytes())
	moved.device.Code(&c)
	if s == p.devices && !p.Lookup.NamesWholeDevices() { // otherwise the new table says whether it is expected
		p.expect(moved, p.expecters)
	}
	s.release(moved)
}
