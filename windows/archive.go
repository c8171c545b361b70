package windows

import (
	"fmt"
	"time"

	"weir/operator"
	"weir/state/wire"
	"weir/stream"
)

// archive keeps a hub's closed windows as records of their own, so that a gateway that
// was away for days corrects them in place, and yet they cost no memory meanwhile.
type archive struct {
	operator.Archive // nil if closed windows are not kept
	ttl              time.Duration
}

// archiveName is the name of a closed window's record.
func archiveName(end stream.Time, born stream.Running, era uint32, key string) string {
	return fmt.Sprintf("%d %d %d %s", end, born, era, key)
}

func (a archive) put(k *Key, p *pane, now stream.Running) {
	if a.Archive == nil || k.mark == stream.Forever {
		return
	}
	var c wire.Codec
	p.code(&c, len(k.schema.Names))
	a.Put(archiveName(p.End, k.born, k.era, k.name), c.Bytes(), now.Add(a.ttl))
}

// take moves a closed window into an empty pane, and reports whether there was one.
func (a archive) take(k *Key, end stream.Time, into *pane) bool {
	if a.Archive == nil {
		return false
	}
	record := a.Take(archiveName(end, k.born, k.era, k.name))
	if record == nil {
		return false
	}
	var c wire.Codec
	c.Read(record)
	into.code(&c, len(k.schema.Names))
	if c.Err() != nil || into.End != end {
		a.Damaged() // the ledger has its point, so a supplement is safe
		into.clear()
		return false
	}
	if into.trigger != nil {
		into.trigger.Forget()
	}
	return true
}
