package alarms

import (
	"weir/history"
	"weir/state/wire"
	"weir/stream"
)

// MaxListed bounds Status.Listed.
const MaxListed = 100

// Alarm is what each of this package's operators can show. It changes nothing.
type Alarm interface {
	Status() Status
	// Episodes returns those of a key that reach into a stretch of time, oldest first.
	Episodes(key string, from, to stream.Time) []Episode
}

// Status is one alarm's present state.
type Status struct {
	Name, Severity string
	Raised         int             // keys
	Listed         []stream.Result // the events that raised the first of them, by key
}

// Episode is the time from a raising to its clearing.
type Episode struct {
	Alarm, Severity string
	Since, Raised   stream.Time
	Cleared         stream.Time // 0 while it stands
	Late            bool
}

// roll is what was found on the board.
type roll struct {
	raised int
	listed []stream.Result
}

// Status implements Alarm. It looks only at the keys that are raised, and only if one has changed.
func (r *reporter) Status() Status {
	if r.roll == nil {
		r.roll = new(roll)
		r.board.Each(func(name string, record []byte) bool {
			if !isRaised(record) {
				return true
			}
			r.roll.raised++
			if len(r.roll.listed) < MaxListed {
				n, _ := readNotice(record)
				r.roll.listed = append(r.roll.listed, r.resultOf(name, n.event, n.series))
			}
			return true
		})
	}
	return Status{r.Name, r.Severity, r.roll.raised, r.roll.listed}
}

// isRaised reads no more of a notice than that.
func isRaised(record []byte) (raised bool) {
	var c wire.Codec
	c.Read(record)
	c.Flags(&raised)
	return raised
}

// Episodes implements Alarm.
func (r *reporter) Episodes(key string, from, to stream.Time) (episodes []Episode) {
	for _, record := range r.ended.All(key, from, stream.Forever) {
		if e := r.episodeIn(record); e.Since <= to {
			episodes = append(episodes, e)
		}
	}
	if open, _ := readNotice(r.board.Get(key)); open.raised && open.since <= to {
		episodes = append(episodes, Episode{Alarm: r.Name, Severity: r.Severity, Since: open.since, Raised: open.time})
	}
	return episodes
}

// remember keeps an episode in history, under the time of its end.
func (r *reporter) remember(key string, e Episode) {
	var c wire.Codec
	e.code(&c)
	r.ended.Put(key, e.Cleared, c.Bytes())
}

// firstEnded returns a key's first episode that ended at a time or later.
func (r *reporter) firstEnded(key string, from stream.Time) (Episode, bool) {
	record, found := r.ended.First(key, from, stream.Forever)
	return r.episodeIn(record), found
}

func (r *reporter) episodeIn(record history.Record) Episode {
	e := Episode{Alarm: r.Name, Severity: r.Severity, Cleared: record.Time}
	var c wire.Codec
	c.Read(record.Value)
	e.code(&c)
	return e
}

func (e *Episode) code(c *wire.Codec) {
	c.Flags(&e.Late)
	c.Time(&e.Since)
	c.Time(&e.Raised)
}
