package hub

import "weir/state/wire"

// Inbox remembers how far each gateway's messages have been merged, so that one sent twice counts once.
type Inbox struct {
	last map[string]*int64 // by origin
}

// Has reports whether a message has been merged.
func (in *Inbox) Has(m *Message) bool {
	last := in.last[m.Origin]
	return last != nil && m.Sequence <= *last
}

// WouldExceed reports whether a message is from one gateway more than the limit.
func (in *Inbox) WouldExceed(m *Message, limit int) bool {
	return in.last[m.Origin] == nil && len(in.last) >= limit
}

// Add notes that a message has been merged.
func (in *Inbox) Add(m *Message) { *wire.Entry(&in.last, m.Origin) = m.Sequence }

// Code writes or reads the inbox.
func (in *Inbox) Code(c *wire.Codec) { wire.Map(c, &in.last, c.Int) }
