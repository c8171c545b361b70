package pipeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"weir/stream"
)

const (
	streaksKept = 100
	// streakMemory is how long a Streak outlasts its latest refusal: long enough for a device that reports daily.
	streakMemory = 25 * time.Hour
	// strayAfter is how long a lone refusal holds its place against others.
	strayAfter = time.Minute
)

// A Streak is the messages of one topic, or one device, that a pipeline has refused since it last took one.
// It tells a device that is being lost whole from a stray message among good ones.
type Streak struct {
	Sender       string // the topic, or the device's labels joined by slashes
	Messages     uint64
	First, Last  stream.Running
	LongestPause time.Duration
	Latest       Refusal
}

// streaks is by topic, or by stream.Labels. It is empty while all is well, and then costs a message nothing.
type streaks map[string]*Streak

func (s streaks) end(key []byte) {
	if len(s) > 0 {
		s.remove(key[:min(len(key), excerptSize)])
	}
}

func (s streaks) remove(key []byte) {
	if s[string(key)] != nil { // unlike delete, this copies no key
		delete(s, string(key))
	}
}

func (s streaks) extend(key []byte, sender string, refusal Refusal, now stream.Running) {
	key = key[:min(len(key), excerptSize)]
	streak := s[string(key)]
	if streak == nil || now.Sub(streak.Last) > streakMemory {
		if !s.makeRoom(now) {
			return
		}
		streak = &Streak{Sender: sender, First: now, Last: now}
		s[string(key)] = streak
	}
	streak.Messages++
	streak.LongestPause = max(streak.LongestPause, now.Sub(streak.Last))
	streak.Last, streak.Latest = now, refusal
}

// makeRoom gives up the newest stray. If it gave up the oldest, then no streak would grow
// while more devices than it has room for are refused in turn.
func (s streaks) makeRoom(now stream.Running) bool {
	if len(s) < streaksKept {
		return true
	}
	var newest *Streak
	var newestKey string
	for key, streak := range s {
		quiet := now.Sub(streak.Last)
		isSpare := quiet > streakMemory || streak.Messages == 1 && quiet > strayAfter
		if isSpare && (newest == nil || streak.Last > newest.Last) {
			newest, newestKey = streak, key
		}
	}
	if newest != nil {
		delete(s, newestKey)
	}
	return newest != nil
}

// Streaks returns a pipeline's, the longest-standing first. They start again with each Reconfigure.
func (r *router) Streaks(pipeline string) (found []Streak) {
	now := r.graph.now.Running
	for _, in := range r.inputs {
		for i := range in.consumers {
			if c := &in.consumers[i]; c.Name == pipeline {
				found = c.refusedDevices.appendCurrent(c.refusedTopics.appendCurrent(found, now), now)
			}
		}
	}
	slices.SortFunc(found, func(a, b Streak) int { return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Sender, b.Sender)) })
	return found
}

// appendCurrent forgets the others, so that an old stray does not cost each message a look-up for ever.
func (s streaks) appendCurrent(list []Streak, now stream.Running) []Streak {
	maps.DeleteFunc(s, func(_ string, streak *Streak) bool { return now.Sub(streak.Last) > streakMemory })
	for _, streak := range s {
		list = append(list, *streak)
	}
	return list
}

// blame extends the streak of whoever sent a message that was refused whole. Only a message
// that could be decoded names its device, which may share the topic with others.
func (c *consumer) blame(topic []byte, refusal Refusal) {
	now := c.graph.now.Running
	if len(c.rejectedDevice) == 0 {
		c.refusedTopics.extend(topic, refusal.Topic, refusal, now)
		return
	}
	name := strings.Join(stream.SplitLabels(nil, string(c.rejectedDevice)), "/")
	c.refusedTopics.end(topic)
	c.refusedDevices.extend(c.rejectedDevice, Excerpt([]byte(name)), refusal, now)
}
