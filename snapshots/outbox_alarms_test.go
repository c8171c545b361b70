package snapshots

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"weir/stream"
)

func alarmEvent(n int) *stream.Result {
	return &stream.Result{
		Pipeline: "p", Shape: stream.Single, Start: stream.Time(n), Point: stream.Time(n), Fields: []stream.Field{{Name: "t", Value: stream.Float(9)}},
		Event: &stream.Event{ID: uint64(n), Alarm: "warm", Severity: "critical", Raised: n%2 == 0, Since: stream.Time(n - 5), Message: fmt.Sprint("number ", n)},
	}
}

func TestTheCapDropsResultsBeforeAlarms(t *testing.T) {
	const rounds, each, limit = 60, 1000, 100 << 10
	options := Options{OutboxMax: limit, Log: slog.New(slog.DiscardHandler)}
	// add is what stepping a journal record does.
	add := func(o *Outbox, round int) {
		o.Add(alarmEvent(round))
		for n := range each {
			o.Add(&stream.Result{Pipeline: "p", End: stream.Time(round*each + n)})
		}
	}
	for _, checkpointEvery := range []int{7, rounds + 1} {
		dir := t.TempDir()
		s := open(t, dir, options)
		o := s.Outbox()
		o.SetUpstreams([]string{"dead", "live"})
		var want []stream.Event
		journal := map[int][]byte{} // by round, since the last checkpoint
		for round := range rounds {
			want = append(want, *alarmEvent(round).Event)
			add(o, round)
			o.Publish()
			drain(t, o.Queue("live"), ignore)
			if round%checkpointEvery == checkpointEvery-1 {
				checkpoint(t, s)
				clear(journal)
				continue
			}
			journal[round] = o.AppendProgress(nil)
			o.ProgressStored()
		}
		if size := o.Stats().Bytes; size > limit {
			t.Errorf("it holds %d bytes", size)
		}
		must(t, s.Close())

		o = open(t, dir, options).Outbox()
		o.SetUpstreams([]string{"dead", "live"})
		for round := rounds - len(journal); round < rounds; round++ {
			add(o, round)
			must(t, o.RestoreProgress(journal[round]))
		}
		o.Publish()
		var got []stream.Event
		drain(t, o.Queue("dead"), func(r *stream.Result) {
			if r.Event != nil {
				got = append(got, *r.Event)
			}
		})
		if !slices.Equal(got, want) {
			t.Errorf("with a checkpoint every %d, the events are %v", checkpointEvery, got)
		}
		dead := o.Stats().Upstreams[0]
		if dead.Dropped < rounds*each/2 || dead.Produced != rounds*(each+1) || dead.Waiting > 0 {
			t.Errorf("dead = %+v", dead)
		}
	}
}
