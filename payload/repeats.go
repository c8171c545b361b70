package payload

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/payload/clock"
	"weir/payload/document"
	"weir/state/wire"
	"weir/stream"
)

// Repeats drops what a device sends more than once by design. That is a record equal to the last one
// with the same keys, or with AcrossTopics, a value equal to its field's last if that came on another topic.
type Repeats struct {
	Within       time.Duration
	Ignore       []string // keys of a record that may differ between its repeats; * is any text
	AcrossTopics bool
}

var errSentTwice = errors.New("a repeat of one that was counted")

// maxSightings bounds a generation of sightings. Past it, they are forgotten sooner.
const maxSightings = 30_000

// sighting is the last that was counted of some record or value.
type sighting struct {
	content, topic uint64 // hashes
	time           int64
}

// sightings remembers for between one and two periods, in two generations.
type sightings struct {
	young, old map[uint64]sighting
	since      int64 // when the young began, by arrival
}

func (s *sightings) isEmpty() bool { return len(s.young)+len(s.old) == 0 }

func (s *sightings) age(arrival int64, period time.Duration) {
	if s.young != nil && len(s.young) < maxSightings && isWithin(arrival, s.since, period) {
		return
	}
	if s.old == nil {
		s.old = map[uint64]sighting{}
	}
	clear(s.old)
	s.young, s.old, s.since = s.old, s.young, arrival
}

func (s *sightings) last(key uint64) (sighting, bool) {
	if last, found := s.young[key]; found {
		return last, true
	}
	last, found := s.old[key]
	return last, found
}

func isWithin(a, b int64, span time.Duration) bool { return max(a-b, b-a) <= int64(span) }

func (s *sightings) code(c *wire.Codec) {
	c.Int(&s.since)
	for _, generation := range []*map[uint64]sighting{&s.young, &s.old} {
		keys := slices.Sorted(maps.Keys(*generation))
		for _, key := range wire.Counted(c, &keys) {
			one := (*generation)[key]
			c.Uint(&key)
			c.Uint(&one.content)
			c.Uint(&one.topic)
			c.Since(&one.time, s.since)
			if *generation == nil {
				*generation = map[uint64]sighting{}
			}
			(*generation)[key] = one
		}
	}
}

// repeatFilter applies a source's Repeats.
type repeatFilter struct {
	Repeats
	seen   *sightings
	report *Report
	text   []byte

	// Of the message in hand.
	topic   uint64
	arrival int64
}

func newRepeatFilter(settings *Repeats, seen *sightings, report *Report) *repeatFilter {
	if settings == nil {
		return nil
	}
	return &repeatFilter{Repeats: *settings, seen: seen, report: report}
}

func (f *repeatFilter) start(m *Message) {
	f.arrival = m.Arrival
	if f.AcrossTopics {
		f.topic = uint64(uint32(xxhash.Sum64(m.Topic)))
	}
}

// isRepeat notes a sighting, unless it is a repeat. So a steady value still counts once in each Within.
func (f *repeatFilter) isRepeat(key uint64, now sighting) bool {
	f.seen.age(f.arrival, max(f.Within, time.Minute))
	last, found := f.seen.last(key)
	isEqual := found && last.content == now.content && isWithin(last.time, now.time, f.Within)
	if isEqual && (!f.AcrossTopics || last.topic != now.topic) {
		return true
	}
	f.seen.young[key] = now
	return false
}

// dropsRecord compares all of a record but its labels and its time, whichever of its values the pipeline reads.
func (f *repeatFilter) dropsRecord(device uint64, record *document.Node, taken []*document.Node, at clock.Stamp) bool {
	if f.AcrossTopics || !record.IsContainer() {
		return false
	}
	key, content := device, uint64(0)
	for member := range record.Children() {
		if !matchesAny(f.Ignore, member.Key) {
			key, content = mix(key, xxhash.Sum64(member.Key)), mix(content, f.digest(member, taken))
		}
	}
	isRepeat := f.isRepeat(key, sighting{content: content, time: at.Time})
	if isRepeat {
		f.report.skip("reading", errSentTwice)
	}
	return isRepeat
}

func (f *repeatFilter) digest(n *document.Node, taken []*document.Node) (sum uint64) {
	if slices.Contains(taken, n) {
		return 0
	}
	if !n.IsContainer() {
		f.text = n.AppendScalar(f.text[:0])
		return xxhash.Sum64(f.text)
	}
	for child := n.First(); child != nil; child = child.Next() {
		sum = mix(mix(sum, xxhash.Sum64(child.Key)), f.digest(child, taken))
	}
	return sum
}

// dropValues removes the fields that another topic has just given. Arrival tells that, as one of the two may have no time.
func (f *repeatFilter) dropValues(device uint64, fields []stream.Field) []stream.Field {
	return slices.DeleteFunc(fields, func(field stream.Field) bool {
		text, _ := field.Value.Text()
		content := xxhash.Sum64String(text)
		if field.Value.IsNumber() {
			content = field.Value.Bits()
		}
		isRepeat := f.isRepeat(mix(device, xxhash.Sum64String(field.Name)), sighting{content, f.topic, f.arrival})
		if isRepeat {
			f.report.skip(defaultName, errSentTwice)
		}
		return isRepeat
	})
}
