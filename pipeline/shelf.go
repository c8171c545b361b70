package pipeline

import (
	"bytes"
	"fmt"

	"weir/state"
	"weir/state/wire"
	"weir/windows"
)

// shelved is a hub's closed window, kept as a record of its own so that a gateway
// that was away for days corrects it in place, and yet it costs no memory meanwhile.
type shelved []byte

func (s shelved) Size() int { return len(s) }

type shelfPacker struct{}

func (shelfPacker) Pack(b []byte, v state.Value) []byte { return append(b, v.(shelved)...) }
func (shelfPacker) Recycle(state.Value)                 {}

func (shelfPacker) Unpack(_ string, record []byte) (state.Value, error) {
	return shelved(bytes.Clone(record)), nil
}

func shelfName(k *key, end int64) []byte {
	return fmt.Appendf(nil, "%d %d %d %s", end, k.born, k.era, k.name)
}

func (p *pipeline) shelve(k *key, w *pane) {
	if !p.shelves || k.mark == windows.Forever {
		return
	}
	var c wire.Codec
	codeVersion(&c)
	w.code(&c, len(k.layout.fields))
	s := p.shelf.Create(string(shelfName(k, w.end)), shelved(c.Bytes()))
	p.shelf.Changed(s, state.Dues{state.Running: windows.Plus(p.core.now, p.ttl), state.Event: never})
}

func (p *pipeline) unshelve(k *key, end int64) *pane {
	if !p.shelves {
		return nil
	}
	s, v := p.shelf.Find(shelfName(k, end))
	if s == nil {
		return nil
	}
	p.shelf.Delete(s)
	var c wire.Codec
	c.Read(v.(shelved))
	codeVersion(&c)
	w := p.blankPane()
	if w.code(&c, len(k.layout.fields)); c.Err() != nil || w.end != end {
		p.core.damaged++ // the ledger has its point, so a supplement is safe
		return nil
	}
	w.triggered().Forget()
	return w
}

func (p *pipeline) expireShelf() {
	for range wakesPerStep {
		s, _ := p.shelf.Due(state.Running, p.core.now)
		if s == nil {
			return
		}
		p.shelf.Delete(s)
	}
}
