package snapshots

import (
	"fmt"
	"strings"
	"testing"

	"weir/aggregates"
	"weir/hub"
	"weir/stream"
)

// upstreams reads "name:kind:address:pipeline ...".
func upstreams(text string) (all []Upstream) {
	for word := range strings.FieldsSeq(text) {
		p := strings.Split(word, ":")
		all = append(all, Upstream{ID: p[0], Name: p[0], Kind: p[1], Address: p[1] + p[2], Pipelines: p[3:]})
	}
	return all
}

func TestWhichUpstreamReplacesWhich(t *testing.T) {
	for _, tc := range []struct{ name, before, after, want string }{
		{"renamed", "a:db:1:p", "b:db:1:p", "a>b"},
		{"another URL", "a:db:1:p", "a:db:2:p", "a>a"},
		{"another type, and so another name", "db:db:1:p", "vm:vm:2:p", "db>vm"},
		{"names swapped", "a:db:1:p b:db:2:p", "a:db:2:p b:db:1:p", "b>a a>b"},
		{"two renamed and moved", "a:db:1:p b:mqtt:1:p", "c:mqtt:2:p d:db:2:p", "b>c a>d"},
		{"one added", "a:db:1:p", "b:db:2:p a:db:1:p", ">b a>a"},
		{"one removed", "a:db:1:p b:db:2:p", "b:db:2:p", "b>b a>"},
		{"one removed, and a stranger added", "a:db:1:p", "b:hook:1:q", ">b a>"},
		{"two could be the heir", "a:db:1:p", "b:db:2:p c:db:3:p", ">b >c a>"},
		{"two could be replaced", "a:db:1:p b:db:2:p", "c:db:3:p", ">c a> b>"},
	} {
		o := open(t, t.TempDir(), Options{}).Outbox()
		o.Assign(upstreams(tc.before))
		var got []string
		for _, edit := range o.PlanEdit(upstreams(tc.after)) {
			var from, to string
			if edit.From != nil {
				from = edit.From.Name
			}
			if edit.To != nil {
				to = edit.To.Name
				expect(t, tc.name+": ID", edit.To.ID, from)
			}
			got = append(got, from+">"+to)
		}
		expect(t, tc.name, strings.Join(got, " "), tc.want)
	}
}

func ends(t *testing.T, q *Queue) string {
	var got []int64
	drain(t, q, func(r *stream.Result) { got = append(got, int64(r.End)) })
	return fmt.Sprint(got)
}

func TestResultsForSomeUpstreamsFollowARename(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	for i, names := range [][2]string{{"a", "b"}, {"b", "a"}} {
		s.Outbox().Assign([]Upstream{{ID: "first", Name: names[0]}, {ID: "second", Name: names[1]}})
		s.Outbox().Add(&stream.Result{End: stream.Time(i), Upstreams: names[:1]})
	}
	checkpoint(t, s)
	must(t, s.Close())
	o := open(t, dir, Options{}).Outbox()
	expect(t, "results", ends(t, o.Queue("b"))+ends(t, o.Queue("a")), "[0 1][]")
}

func TestARemovedUpstreamKeepsOnlyItsOwnResults(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	o := s.Outbox()
	o.SetUpstreams([]string{"a"})
	addRange(o, 0, 2)
	o.SetUpstreams([]string{"a", "b"})
	addRange(o, 2, 4)
	o.SetUpstreams([]string{"b"})
	addRange(o, 4, 50_000)
	drain(t, o.Queue("b"), ignore)
	if size := o.Stats().Bytes; size > 1000 {
		t.Errorf("four results hold on to %d bytes", size)
	}
	checkpoint(t, s)
	must(t, s.Close())

	o = open(t, dir, Options{}).Outbox()
	expect(t, "kept", o.Stats().Removed[0].Waiting, 4)
	addRange(o, 7, 8)
	moved, err := o.Move("a", "b")
	must(t, err)
	expect(t, "moved", moved, 4)
	expect(t, "results", ends(t, o.Queue("b")), "[0 1 2 3 7]")
	o.AppendProgress(nil)
	o.ProgressStored()
	stats := o.Stats()
	expect(t, "b", stats.Upstreams[0], QueueStats{Name: "b", Produced: 50_003, Delivered: 50_003})
	expect(t, "what is left", fmt.Sprint(len(o.queues), stats.Bytes, stats.Dropped), "1 0 0")
}

// refuse takes up to limit results, and sets aside those that it picks.
func refuse(t *testing.T, q *Queue, limit int, picks func(*stream.Result) bool) {
	reasons, i := map[int]string{}, 0
	n, err := q.Peek(limit, func(r *stream.Result) {
		if picks(r) {
			reasons[i] = "no"
		}
		i++
	})
	must(t, err)
	must(t, q.Refuse(reasons))
	q.Done(n-len(reasons), len(reasons))
}

func every(*stream.Result) bool { return true }

func TestWhatIsSetAsideCountsAgainstTheCap(t *testing.T) {
	const total, limit = 60_000, 200 << 10
	dir := t.TempDir()
	s := open(t, dir, Options{OutboxMax: limit})
	o := s.Outbox()
	o.SetUpstreams([]string{"db"})
	for n := 0; n < total; n += 1000 {
		addRange(o, n, n+1000)
		refuse(t, o.Queue("db"), 1000, every)
		if n%7000 == 0 {
			checkpoint(t, s)
		}
	}
	o.Publish()
	expect(t, "the drop is known to the sender", o.Queue("db").LastDrop().IsZero(), false)
	checkpoint(t, s)
	must(t, s.Close())

	o = open(t, dir, Options{OutboxMax: limit}).Outbox()
	q, stats := o.Queue("db"), o.Stats()
	db := stats.Upstreams[0]
	if stats.Bytes > limit || db.Kept < 5000 || db.Dropped == 0 || db.Kept+db.Dropped != total {
		t.Fatalf("%+v", stats)
	}
	tenths := map[uint64]bool{}
	for range 100 {
		_, err := q.Sample(func(r *stream.Result) { tenths[(uint64(r.End)-db.Dropped)*10/db.Kept] = true })
		must(t, err)
	}
	expect(t, "tenths that were sampled", len(tenths), 10)
	q.Retry()
	next := stream.Time(db.Dropped)
	drain(t, q, func(r *stream.Result) { expect(t, "result", r.End, next); next++ })
	expect(t, "end", next, total)
}

func TestTheJournalHasWhatSendersAndOperatorsDid(t *testing.T) {
	outbox := func() *Outbox {
		o := open(t, t.TempDir(), Options{}).Outbox()
		o.SetUpstreams([]string{"a", "b", "c"})
		addRange(o, 0, 6)
		return o
	}
	before := outbox()
	refuse(t, before.Queue("a"), 4, func(r *stream.Result) bool { return r.End%2 == 1 })
	before.Queue("a").Note(7, "seven")
	_, err := before.Drop("b", true)
	must(t, err)
	_, err = before.Move("a", "b")
	must(t, err)
	refuse(t, before.Queue("c"), 1, every)
	progress := before.AppendProgress(nil)

	after := outbox()
	for range 2 { // the second time, as if a checkpoint had it all
		must(t, after.RestoreProgress(progress))
		expect(t, "stats", fmt.Sprint(after.Stats().Upstreams), fmt.Sprint(before.Stats().Upstreams))
	}
	expect(t, "note", after.Queue("a").Noted(7), "seven")
	expect(t, "results", ends(t, after.Queue("a"))+ends(t, after.Queue("b")), "[][1 3 4 5]")
	var shown []string
	must(t, after.Show("c", func(r Listed) bool {
		shown = append(shown, fmt.Sprint(int64(r.End), r.State, r.Reason))
		return len(shown) < 2
	}))
	expect(t, "shown", fmt.Sprint(shown), "[0set_asideno 1waiting]")
}

func addRevision(o *Outbox, point stream.Time, revision uint32, count int64) {
	o.Add(&stream.Result{Point: point, Revision: revision, Fields: []stream.Field{{Name: "count", Value: stream.Integer(count)}}})
	o.Publish()
}

// counts drains a queue, and gives each result with fields as count@revision.
func counts(t *testing.T, q *Queue) string {
	var got []string
	drain(t, q, func(r *stream.Result) {
		for _, f := range r.Fields {
			got = append(got, fmt.Sprintf("%v@%d", f.Value, r.Revision))
		}
	})
	return strings.Join(got, " ")
}

func TestAResultSentAgainDoesNotOverwriteALaterRevision(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	o := s.Outbox()
	o.Assign([]Upstream{{ID: "db", Name: "db", Writes: Overwrites}})
	addRevision(o, 1, 0, 4)
	addRevision(o, 2, 0, 9)
	addRevision(o, 1, 1, 6)
	refuse(t, o.Queue("db"), 3, func(r *stream.Result) bool { return r.Revision == 0 })
	checkpoint(t, s)
	must(t, s.Close())
	q := open(t, dir, Options{}).Outbox().Queue("db")
	q.Retry()
	expect(t, "sent again", counts(t, q), "9@0")
}

func TestAnUpstreamThatAddsPartsGetsInheritedWindowsWhole(t *testing.T) {
	o := open(t, t.TempDir(), Options{}).Outbox()
	o.Assign([]Upstream{{ID: "db", Name: "db", Kind: "influxdb", Writes: Overwrites}})
	addRevision(o, 1, 0, 4)
	addRevision(o, 2, 3, 9) // its earlier revisions went to the old server
	addRevision(o, 1, 1, 6)
	o.Assign([]Upstream{{ID: "db", Name: "vm", Kind: "victoriametrics", Writes: Parts}})
	addRevision(o, 1, 2, 7)
	expect(t, "results", counts(t, o.Queue("vm")), "9@0 6@0 7@2")
}

func TestAHubTakesAMessageThatWasSetAside(t *testing.T) {
	var inbox hub.Inbox
	message := func(sequence int64) []byte {
		return (&hub.Message{Origin: "gw", Sequence: sequence, Partial: aggregates.Partial{End: 1, Set: new(aggregates.Set)}}).Append(nil)
	}
	merges := func(body []byte) bool {
		var m hub.Message
		must(t, m.Decode(body))
		defer inbox.Add(&m)
		return !inbox.Has(&m)
	}
	late := outOfTurn(message(1))
	expect(t, "merged", fmt.Sprint(merges(message(2)), merges(late), merges(outOfTurn(late))), "true true false")
}

func TestANewcomerGetsAWindowWholeUnlessItHasInheritedIt(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	count := func(n int64) []stream.Field { return []stream.Field{{Name: "count", Value: stream.Integer(n)}} }
	session := func(start, end stream.Time, revision uint32) *stream.Result {
		return &stream.Result{Start: start, End: end, Point: start, Revision: revision, Fields: count(10), Increment: count(1), Unfamiliar: revision > 0}
	}
	o := s.Outbox()
	o.Assign([]Upstream{{ID: "db", Name: "db", Kind: "influxdb", Writes: Overwrites}})
	o.Add(session(10, 20, 0))
	o.Add(session(30, 40, 0))
	o.Assign([]Upstream{{ID: "db", Name: "db", Kind: "victoriametrics", Writes: Parts}})
	o.Publish()
	expect(t, "inherited", counts(t, o.Queue("db")), "10@0 10@0")
	checkpoint(t, s)
	must(t, s.Close())

	o = open(t, dir, Options{}).Outbox()
	o.SetUpstreams([]string{"db"})
	o.Add(session(10, 21, 1))
	o.Add(&stream.Result{Start: 30, End: 40, Point: 30, Revision: 1, Superseded: true})
	o.Add(session(28, 40, 1)) // a straggler has moved its start
	o.Add(session(50, 60, 1)) // its first result went to the old server
	o.Publish()
	var parts []int64
	drain(t, o.Queue("db"), func(r *stream.Result) {
		for _, f := range r.Increment {
			parts = append(parts, f.Value.Integer())
		}
	})
	expect(t, "parts", fmt.Sprint(parts), "[1 1 10]")
}
