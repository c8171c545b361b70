package status

import (
	"testing"
	"time"
)

func TestQueueThroughAMonthsOutage(t *testing.T) {
	const month = 30 * 24 * 360 // results, one every 10 s
	counts := Results{Produced: 1000, Delivered: 900, Dropped: 60, Waiting: 40}
	q, now := NewQueue(counts, 0), time.Duration(0)
	expect := func(when string, want Results, inherited uint64, age time.Duration) {
		t.Helper()
		var u Upstream
		q.Describe(&u, counts, now)
		if u.Results != want || u.Inherited != inherited || u.OldestAge < In(age) || u.OldestAge > In(age)*1.04 {
			t.Errorf("%s: %+v, want %+v, %d inherited, aged %v", when, u, want, inherited, age)
		}
	}
	produce := func() {
		now += 10 * time.Second
		q.Mark(counts, now)
		counts.Produced++
		counts.Waiting++
	}
	deliver := func(n uint64) { counts.Delivered, counts.Waiting = counts.Delivered+n, counts.Waiting-n }

	for range month {
		produce()
	}
	if len(q.marks) > 500 {
		t.Errorf("%d marks", len(q.marks))
	}
	expect("in the outage", Results{Produced: month + 40, Waiting: month + 40}, 40, now)
	deliver(40 + month/2)
	expect("half drained", Results{Produced: month + 40, Delivered: 40 + month/2, Waiting: month / 2}, 0, now/2-10*time.Second)
	deliver(month / 2)
	expect("drained", Results{Produced: month + 40, Delivered: month + 40}, 0, 0)
	produce()
	now += time.Second
	expect("afterwards", Results{Produced: month + 41, Delivered: month + 40, Waiting: 1}, 0, time.Second)
}
