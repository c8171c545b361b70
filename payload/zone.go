package payload

import (
	"time"

	"weir/payload/clock"
	"weir/payload/document"
)

// timeSample is the latest time that a source gave as text. It tells whether time.zone has any say.
type timeSample struct {
	layout, zone string
	text         []byte // empty if that time was a number
}

func (s *timeSample) keep(node *document.Node) {
	const longestTime = 64
	s.text = s.text[:0]
	if node.Kind == document.Text && len(node.Text) <= longestTime {
		s.text = append(s.text, node.Text...)
	}
}

// readIn returns the instant that the sample means in a zone, and false if it means none.
func (s *timeSample) readIn(zone string, now time.Time) (int64, bool) {
	c, err := clock.New(0, s.layout, zone)
	if err != nil || len(s.text) == 0 {
		return 0, false
	}
	at := c.Read(&document.Node{Kind: document.Text, Text: s.text}, now.UnixNano())
	return at.Time, !at.OnArrival
}

// ZoneOffset returns the offset from UTC that the decoder has lately assumed, and false if it had no need
// to assume one: epochs, and times that name their zone, mean the same under any time.zone.
func (d *Decoder) ZoneOffset(now time.Time) (time.Duration, bool) {
	for _, source := range d.sources {
		s := &source.out.Documents.times.latest
		inUTC, isTime := s.readIn("UTC", now)
		elsewhere, _ := s.readIn("Etc/GMT-1", now)
		if assumed, _ := s.readIn(s.zone, now); isTime && inUTC != elsewhere {
			return time.Duration(inUTC - assumed), true
		}
	}
	return 0, false
}
