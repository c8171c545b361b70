package snapshots

import (
	"testing"

	"weir/stream"
)

func TestRestoredProgressSparesWhatWasDelivered(t *testing.T) {
	outbox := func(results int) *Outbox {
		o := open(t, t.TempDir(), Options{}).Outbox()
		o.SetUpstreams([]string{"db", "dead"})
		addRange(o, 0, results)
		return o
	}
	before := outbox(100)
	expect(t, "progress before any delivery", before.Progressed(), false)
	_, err := before.Queue("db").Peek(60, ignore)
	must(t, err)
	before.Queue("db").Done(59, 1)
	progress := before.AppendProgress(nil)
	expect(t, "progress that is not stored yet", before.Progressed(), true)
	before.ProgressStored()
	expect(t, "progress once it is stored", before.Progressed() || before.AppendProgress(nil) != nil, false)

	for _, tc := range []struct {
		name             string
		remade, wantFrom int
	}{
		{"the same results", 100, 60},
		{"fewer, after damage: the last 40 still go", 70, 30},
		{"fewer than were waiting", 10, 0},
		{"more, after damage: no more are spared", 130, 60},
	} {
		after := outbox(tc.remade)
		must(t, after.RestoreProgress(progress))
		for name, next := range map[string]int{"db": tc.wantFrom, "dead": 0} {
			drain(t, after.Queue(name), func(r *stream.Result) {
				expect(t, tc.name+": next result for "+name, r.End, stream.Time(next))
				next++
			})
			expect(t, tc.name+": end of "+name, next, tc.remade)
		}
	}
	if outbox(1).RestoreProgress(progress[:len(progress)-1]) == nil {
		t.Error("progress that is cut short was accepted")
	}
}
