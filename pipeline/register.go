package pipeline

import (
	"bytes"
	"fmt"

	"weir/operator"
	"weir/state"
)

// register implements operator.Register with a space of the table.
type register struct {
	space     *state.Space
	abandoned bool
}

type registered []byte

func (r registered) Size() int { return len(r) }

type registerPacker struct{}

func (registerPacker) Pack(b []byte, v state.Value) []byte { return append(b, v.(registered)...) }
func (registerPacker) Recycle(state.Value)                 {}

func (registerPacker) Unpack(_ string, record []byte) (state.Value, error) {
	return registered(bytes.Clone(record)), nil
}

// openRegister finds a register by its names alone, so that it outlives the operators that open it.
func (p *pipeline) openRegister(name string) operator.Register {
	r := &register{space: p.graph.table.Space(digest(fmt.Sprintf("register %q of %q", name, p.Name)), registerPacker{})}
	if p.registers == nil {
		p.registers = map[string]*register{}
	}
	p.registers[name] = r
	return r
}

// abandonRegisters marks those that the heir, which may be nil, does not open. It returns a function that empties them.
func (p *pipeline) abandonRegisters(heir *pipeline) (empty func()) {
	for name, r := range p.registers {
		r.abandoned = heir == nil || heir.registers[name] == nil
	}
	return func() {
		for _, r := range p.registers {
			if r.abandoned {
				r.clear()
			}
		}
	}
}

func (r *register) clear() {
	var names []string
	r.Each(func(name string, _ []byte) bool {
		names = append(names, name)
		return true
	})
	for _, name := range names {
		r.Delete(name)
	}
}

func (r *register) Get(name string) (record []byte) {
	r.space.Peek(name, func(v state.Value) { record = v.(registered) })
	return record
}

func (r *register) Put(name string, record []byte) {
	r.Delete(name)
	r.space.Changed(r.space.Create(name, registered(record)), state.Dues{state.Never, state.Never})
}

func (r *register) Delete(name string) {
	if slot, _ := r.space.Find([]byte(name)); slot != nil {
		r.space.Delete(slot)
	}
}

func (r *register) Each(visit func(name string, record []byte) bool) {
	r.space.Each(func(name string, v state.Value) bool { return visit(name, v.(registered)) })
}

func (r *register) Abandoned() bool { return r.abandoned }
