package pipeline

import (
	"bytes"

	"weir/state"
	"weir/stream"
)

// archive implements operator.Archive.
type archive struct {
	graph *common
	space *state.Space
}

type archived []byte

func (a archived) Size() int { return len(a) }

type archivePacker struct{}

func (archivePacker) Pack(b []byte, v state.Value) []byte { return append(b, v.(archived)...) }
func (archivePacker) Recycle(state.Value)                 {}

func (archivePacker) Unpack(_ string, record []byte) (state.Value, error) {
	return archived(bytes.Clone(record)), nil
}

func (a archive) Put(name string, record []byte, expires stream.Running) {
	a.space.Changed(a.space.Create(name, archived(record)), state.Dues{state.Running: int64(expires), state.Event: state.Never})
}

func (a archive) Take(name string) []byte {
	slot, v := a.space.Find([]byte(name))
	if slot == nil {
		return nil
	}
	a.space.Delete(slot)
	return v.(archived)
}

func (a archive) Damaged() { a.graph.damaged++ }

func (a archive) expire(now stream.Running) {
	for range wakesPerStep {
		slot, _ := a.space.Due(state.Running, int64(now))
		if slot == nil {
			return
		}
		a.space.Delete(slot)
	}
}
