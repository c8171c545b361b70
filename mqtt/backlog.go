package mqtt

import (
	"math"
	"time"
)

const never = time.Duration(math.MaxInt64)

// backlog judges when a connection has delivered what the broker had queued. MQTT does not say, so
// a silence is the sign. A busy site has none, and then the connection's age must do.
type backlog struct {
	connected time.Duration
	active    time.Duration // when a message last came or was acknowledged
	silence   time.Duration // the longest so far in which the broker could have sent
	age       time.Duration
	polled    time.Duration // when the agent last took what had come
	polledAge time.Duration
}

// wait is a silence, or failing that an age.
type wait struct{ silence, age time.Duration }

var (
	// A broker that has denied having the session may yet send its queue.
	forDeniedSession = wait{500 * time.Millisecond, time.Minute}
	// The filters are not changed before this.
	forBacklog = wait{500 * time.Millisecond, 10 * time.Second}
	// NATS resends only after 30 s, and drops a filter's queue with the filter.
	forLateResends = wait{never, 35 * time.Second}
	// A filter that brings nothing is asked for again.
	forUnheard = wait{never, 10 * time.Second}
	// What comes after this is not taken for a resend, unless it is marked as one.
	forResends = wait{5 * time.Second, 5 * time.Minute}
)

// observe is called after each look at the connection. idle is whether all that came has been acknowledged.
func (b *backlog) observe(now time.Duration, idle bool) {
	b.age = now - b.connected
	if idle {
		b.silence = max(b.silence, now-b.active)
	}
}

func (b *backlog) poll(now time.Duration) { b.polled, b.polledAge = now, now-b.connected }

// discountStall is called after each commit. One that comes long after the last poll means
// that the agent has waited for its disk, and that is no time in which the backlog could come.
func (b *backlog) discountStall(now time.Duration) {
	const longestCounted = time.Second
	if now-b.polled > longestCounted {
		b.connected, b.active = now-b.polledAge-longestCounted, now
	}
}

func (b *backlog) over(w wait) bool { return b.silence >= w.silence || b.age >= w.age }

// overBy returns when the wait will be over, if no message comes.
func (b *backlog) overBy(w wait) time.Duration {
	if w.silence == never {
		return b.connected + w.age
	}
	return min(b.active+w.silence, b.connected+w.age)
}
