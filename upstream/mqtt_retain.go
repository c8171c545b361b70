package upstream

import (
	"cmp"
	"hash/fnv"
	"time"

	"weir/state/wire"
	"weir/stream"
)

// latestWindows knows which result the broker retains on each topic.
type latestWindows struct{ notes Notes }

// retained is a result's place in time.
type retained struct {
	start, end, point stream.Time
	revision          uint32
}

func (r *retained) code(c *wire.Codec) {
	c.Time(&r.start)
	c.Time(&r.end)
	c.Time(&r.point)
	wire.Small(c, &r.revision)
}

// advance reports whether r should be retained on its topic, and if so notes that it is.
func (l *latestWindows) advance(topic []byte, r *stream.Result) bool {
	h := fnv.New64a()
	h.Write(topic)
	var c wire.Codec
	var held retained
	c.Read([]byte(l.notes.Noted(h.Sum64())))
	held.code(&c)
	next := retained{r.Start, r.Start, r.Point, r.Revision}
	if r.Shape == stream.Bounded {
		next.end = r.End
	}
	// What is retained from the future came from a wrong clock. It gives way, or it would stand for ever.
	unknown := c.Failed() || held.start > stream.Time(time.Now().Add(time.Minute).UnixNano()) && next.start < held.start
	// A merged session starts no later than its parts, and follows them.
	order := cmp.Or(cmp.Compare(next.end, held.end), cmp.Compare(held.start, next.start))
	var latest bool
	switch {
	case r.Pane == stream.TooLate:
	case unknown:
		latest = r.Pane != stream.Late && !r.Superseded
	case order != 0:
		latest = order > 0
	case next.point == held.point:
		latest = next.revision >= held.revision
	default: // another point of the same window. A late one has only the stragglers
		latest = next.point > held.point && r.Pane != stream.Late
	}
	if latest {
		c.Write(nil)
		next.code(&c)
		l.notes.Note(h.Sum64(), string(c.Bytes()))
	}
	return latest
}
