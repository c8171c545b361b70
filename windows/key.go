package windows

import (
	"unsafe"

	"weir/aggregates"
	"weir/points"
	"weir/points/timestamps"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

// Key is one key's windows. It implements operator.Key. What each reading needs comes first, to share cache lines.
type Key struct {
	schema *aggregates.Schema
	mark   stream.Time
	due    stream.Due // no later than its next work

	panes    paneList
	fewPanes [3]*pane       // memory for that list
	sliced   *slicedWindows // where overlapping windows share slices

	era, triggerID uint32 // as they were when it was last used

	settled bool    // no ended pane that is still kept has anything to emit; not stored
	pending pending // not stored
	spare   *pane   // one that the operator had no room for; not stored

	name   string
	open   int64            // windows that the mark has not closed
	group  *watermark.Group // where it gathers devices
	sizes  *Sizes           // of adaptive windows
	ledger points.Ledger

	arrivals int64            // numbers the rows of an evictor
	archived stream.Time      // history has no window of it that ends later
	used     *timestamps.Used // where its points stand at readings' own times
}

// pending is what a step has changed, for the end of the step to act on.
type pending struct {
	opened    bool // a pane
	unwatched bool // and one that no mark may close
	credited  bool // an ended pane
}

// Due implements operator.Key. A trigger's tick that is already behind the mark waits for it to rise.
func (k *Key) Due() stream.Due {
	return stream.Due{Running: k.due.Running, Event: max(k.due.Event, k.mark+1)}
}

// Size implements operator.Key.
func (k *Key) Size() int {
	size := int(unsafe.Sizeof(*k)) + k.panes.size() + k.schema.OwnSize()
	if k.spare != nil {
		size += k.spare.size()
	}
	if k.sliced != nil {
		size += k.sliced.size()
	}
	if k.used != nil {
		size += k.used.Size()
	}
	if k.group != nil {
		size += k.group.Size()
	}
	return size
}

// Pack implements operator.Key.
func (k *Key) Pack(c *wire.Codec) {
	c.View(k.schema.Joined)
	k.code(c, nil)
}

// code writes or reads all but the schema. newPane is for reading.
func (k *Key) code(c *wire.Codec, newPane func(*Key) *pane) {
	fields := len(k.schema.Names)
	c.Time(&k.mark)
	c.Time(&k.due.Event)
	c.Time(&k.archived)
	c.Int(&k.open)
	wire.Small(c, &k.era)
	wire.Small(c, &k.triggerID)
	k.ledger.Code(c)
	timed, counts := k.due.Running != stream.Never, k.arrivals != 0
	sliced, grouped, sized, stamps := k.sliced != nil, k.group != nil, k.sizes != nil, k.used != nil
	c.Flags(&timed, &counts, &sliced, &grouped, &sized, &stamps)
	if timed {
		c.Running(&k.due.Running)
	} else {
		k.due.Running = stream.Never
	}
	if counts {
		c.Int(&k.arrivals)
	}
	for i := range wire.List(c, (*[]*pane)(&k.panes)) {
		if c.Reading() {
			k.panes[i] = newPane(k)
		}
		k.panes[i].code(c, fields)
	}
	if sliced {
		need(&k.sliced).code(c, fields)
	}
	if grouped {
		need(&k.group).Code(c)
	}
	if sized {
		need(&k.sizes).Code(c)
	}
	if stamps {
		need(&k.used).Code(c)
	}
}

// owner is the key as one whose points stand at readings' own times.
func (k *Key) owner(now stream.Running) timestamps.Owner {
	if k.used == nil {
		k.used = timestamps.NewUsed(-stream.Forever, now)
	}
	return timestamps.Owner{Name: k.name, Used: k.used, Ledger: &k.ledger}
}

// gathers reports whether the key has heard from several devices.
func (k *Key) gathers() bool { return k.group != nil && k.group.Several() }
