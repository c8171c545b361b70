package mqtt

import (
	"errors"
	"slices"
	"time"

	"weir/mqtt/topics"
)

const (
	resubscribeAfter = 30 * time.Second
	lateCopies       = 250 * time.Millisecond // after its answer to a swap, NATS may still send a copy for the other filter
	retiredKept      = 8
)

// subscription is what the broker may hold for weir.
type subscription struct {
	Session   string   `json:"session"`             // the broker and the client id; empty before the first connection
	Filters   []string `json:"filters"`             // a filter stays here until the broker confirms its removal
	Confirmed []string `json:"confirmed,omitempty"` // those that the broker has granted
	Retired   []string `json:"retired,omitempty"`   // the latest to be removed, which a rollback may bring back
}

func (s subscription) equal(to subscription) bool {
	return s.Session == to.Session && slices.Equal(s.Filters, to.Filters) &&
		slices.Equal(s.Confirmed, to.Confirmed) && slices.Equal(s.Retired, to.Retired)
}

// subscriber brings the broker's filters in line with the wanted ones.
type subscriber struct {
	saved  *saved
	wanted []string
	needed bool          // the broker has not been asked for wanted
	retry  time.Duration // when it may next be

	// Of this connection:
	standing    []string // filters that the broker is taken to have
	unheard     filters  // those of them that rest on its word alone: no message has matched them
	fresh       filters  // subscribed to, so their retained messages may come
	request     *request // not yet answered
	overlapEnds time.Duration
}

type request struct {
	wanted   []string
	swaps    bool // it replaces a filter by one that overlaps it
	fallback bool // it only puts back filters whose replacement was refused
}

// want stores the filters first: one that the broker holds and weir has forgotten could never be removed.
func (s *subscriber) want(wanted []string) {
	s.wanted, s.needed, s.retry = wanted, true, 0
	held := s.saved.held
	held.Filters = slices.Compact(slices.Sorted(slices.Values(slices.Concat(held.Filters, wanted))))
	held.Confirmed = without(held.Confirmed, without(held.Filters, wanted))
	held.Retired = without(held.Retired, wanted)
	s.saved.hold(held)
}

// connected takes the broker's word for its filters if asking again would do harm: in
// 3.1.1 each SUBSCRIBE queues every retained message, which can crowd the readings out.
func (s *subscriber) connected(askingIsFree bool) {
	s.standing, s.fresh, s.request = nil, nil, nil
	if !askingIsFree {
		s.standing = s.saved.held.Confirmed
	}
	s.unheard = parseFilters(s.standing)
	s.want(s.wanted)
}

func (s *subscriber) heard(topic []byte) {
	if len(s.unheard) > 0 {
		s.unheard = slices.DeleteFunc(s.unheard, func(p topics.Pattern) bool { return matches(p, topic) })
	}
}

// doubtUnheard has the silent filters asked for again, as a broker that has rolled back may have lost them.
func (s *subscriber) doubtUnheard() {
	for _, p := range s.unheard {
		s.standing, s.needed = without(s.standing, []string{p.Filter()}), true
	}
	s.unheard = nil
}

func (s *subscriber) mayAsk() bool { return s.needed && s.request == nil }

func (s *subscriber) unwanted() []string { return without(s.saved.held.Filters, s.wanted) }

func (s *subscriber) changes() bool { return !slices.Equal(s.wanted, s.standing) }

// swaps reports that some topic is both in a filter to be removed and in a wanted one.
func (s *subscriber) swaps() bool {
	return len(overlapping(s.unwanted(), s.wanted)) > 0
}

// overlaps reports that a message may come twice just now, for an old filter and for a new one.
func (s *subscriber) overlaps(now time.Duration) bool {
	return s.request != nil && s.request.swaps || now < s.overlapEnds
}

// ask returns what to send to the broker, which may be nothing.
func (s *subscriber) ask() (add, remove []string) {
	s.needed, s.request = false, &request{wanted: s.wanted, swaps: s.swaps()}
	add, remove = without(s.wanted, s.standing), s.unwanted()
	if len(add) > 0 {
		remove = append(remove, without(s.saved.held.Retired, remove)...)
	}
	// After a rollback, what was heard on a wanted filter may have come through one that is about to go.
	add = append(add, without(overlapping(s.wanted, remove), add)...)
	s.standing = without(s.standing, remove)
	s.fresh = append(s.fresh, parseFilters(add)...)
	return add, remove
}

// granted takes the broker's consent to the request.
func (s *subscriber) granted(now time.Duration) {
	if s.request.swaps {
		s.overlapEnds = now + lateCopies
	}
	asked, held := s.request.wanted, s.saved.held
	s.request, s.standing = nil, asked
	if s.needed {
		return // others are wanted by now
	}
	retired := slices.Concat(held.Retired, without(held.Filters, slices.Concat(asked, held.Retired)))
	s.saved.hold(subscription{Session: held.Session, Filters: asked, Confirmed: asked, Retired: retired[max(len(retired)-retiredKept, 0):]})
}

// refused schedules another try. It returns the filters to put back meanwhile: those that a refused one was to replace.
func (s *subscriber) refused(now time.Duration, err error) (fallback []string) {
	if refused, ok := errors.AsType[*refusedFilter](err); ok {
		fallback = overlapping(s.unwanted(), []string{refused.filter})
	}
	s.request, s.needed, s.retry = nil, true, now+resubscribeAfter
	if len(fallback) > 0 {
		s.request = &request{fallback: true}
		s.fresh = append(s.fresh, parseFilters(fallback)...)
	}
	return fallback
}

type filters []topics.Pattern

func parseFilters(texts []string) (parsed filters) {
	for _, text := range texts {
		if p, err := topics.Parse(text); err == nil { // weir made each of them from a pattern
			parsed = append(parsed, p)
		}
	}
	return parsed
}

func (f filters) match(topic []byte) bool {
	return slices.ContainsFunc(f, func(p topics.Pattern) bool { return matches(p, topic) })
}

func matches(p topics.Pattern, topic []byte) bool {
	var levels [8][]byte
	_, ok := p.Match(topic, levels[:0])
	return ok
}

// overlapping returns those of some that share a topic with any of others.
func overlapping(some, others []string) (found []string) {
	for _, p := range parseFilters(some) {
		if slices.ContainsFunc(parseFilters(others), p.Overlaps) {
			found = append(found, p.Filter())
		}
	}
	return found
}

func without(some, others []string) []string {
	return slices.DeleteFunc(slices.Clone(some), func(f string) bool { return slices.Contains(others, f) })
}
