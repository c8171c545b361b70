package history

import (
	"slices"

	"weir/state"
)

// handover gives a checkpoint the buffers that it began with, one owner at a time. They take no more records by then.
type handover struct {
	writer  state.Writer
	buffers []*buffer
	dropped []uint32 // as they were at the beginning
	list    int      // the next, in the first buffer
	key     []byte
	step    func() (more bool) // next, made only once
}

func (h *handover) begin(w state.Writer, buffers []*buffer, dropped []uint32) {
	h.writer, h.buffers, h.dropped, h.list = w, buffers, append(h.dropped[:0], dropped...), 0
	if h.step == nil {
		h.step = h.next
	}
	state.Gradually(w, h.step)
}

func (h *handover) next() (more bool) {
	if len(h.buffers) == 0 {
		h.writer, h.buffers = nil, nil
		return false
	}
	b := h.buffers[0]
	if h.list == len(b.lists) {
		h.buffers, h.list = h.buffers[1:], 0
		return true
	}
	l := &b.lists[h.list]
	h.list++
	if !slices.Contains(h.dropped, l.epoch) {
		for _, e := range l.entries {
			h.key = appendKey(h.key[:0], l.owner, e.time)
			h.writer.Put(h.key, b.record(e).Value)
		}
	}
	return true
}
