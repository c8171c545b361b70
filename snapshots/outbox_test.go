package snapshots

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"weir/stream"
)

var fullSize = flag.Bool("full", false, "run the tests of size at full size")

// exact shows a result down to the bits of its numbers, and whether its lists are nil.
func exact(r *stream.Result) string {
	plain := *r
	plain.Event = nil // its address is no part of it
	text := fmt.Sprintf("%#v %#v", plain, r.Event)
	for _, field := range slices.Concat(r.Fields, r.Increment) {
		text += fmt.Sprintf(" %x", math.Float64bits(field.Value.Float()))
	}
	return text
}

func randomResult(random *rand.Rand) *stream.Result {
	number := func() float64 {
		return []float64{
			float64(random.IntN(100)), math.Round(random.NormFloat64()*1e5) / 100, float64(random.IntN(9999)) / 100 / 60,
			0.1 + 0.2, random.Float64(), math.Float64frombits(random.Uint64() >> 2), math.Copysign(0, -1), -math.MaxFloat64, 5e-324, 1 << 53,
		}[random.IntN(10)]
	}
	value := func(i int) stream.Value {
		integers := []int64{int64(random.IntN(100)), -1, 1<<41 - 1, 1 << 41, -1 << 41, 1<<53 + 1, math.MinInt64, math.MaxInt64, int64(random.Uint64())}
		texts := []string{"", "21.5", "RUN", "\"\\\n\x00\xff", strings.Repeat("é", random.IntN(200))}
		kinds := []stream.Value{
			stream.Float(number()), stream.Integer(integers[random.IntN(len(integers))]),
			stream.Boolean(random.IntN(2) == 0), stream.Text(texts[random.IntN(len(texts))]),
		}
		if random.IntN(3) == 0 {
			return kinds[random.IntN(len(kinds))]
		}
		return kinds[i%2]
	}
	fields := func() (list []stream.Field) {
		for i := range random.IntN(5) {
			list = append(list, stream.Field{Name: fmt.Sprint("f", i), Value: value(i)})
		}
		return list
	}
	instant := func() stream.Time {
		return []stream.Time{0, math.MinInt64, math.MaxInt64, stream.Time(random.Int64())}[random.IntN(4)]
	}
	r := &stream.Result{
		Pipeline: "p", Measurement: []string{"m", "m_late"}[random.IntN(2)], Upstreams: [][]string{nil, {"x", "db"}}[random.IntN(2)],
		Shape: stream.Shape(random.IntN(3)), Pane: stream.Pane(random.IntN(5)), Superseded: random.IntN(9) == 0, Reinstated: random.IntN(9) == 0,
		Start: instant(), End: instant(), Point: instant(), Revision: random.Uint32() >> random.IntN(33), Fields: fields(),
	}
	if random.IntN(3) > 0 {
		r.Key = []stream.Label{{Name: "site", Value: ""}, {Name: "device", Value: fmt.Sprint("é\x00", random.Int())}}
		r.Tags = []stream.Label{{Name: "host", Value: "gw"}}
	}
	if random.IntN(3) == 0 {
		r.Increment = append([]stream.Field{}, fields()...)
		r.Accumulators = bytes.Repeat([]byte{byte(random.Uint32())}, random.IntN(50))
		r.Unfamiliar = random.IntN(4) == 0
	}
	if random.IntN(5) == 0 {
		r.Event = &stream.Event{
			ID: random.Uint64(), Alarm: "warm", Severity: "critical", Raised: random.IntN(2) == 0, Since: instant(), Late: random.IntN(2) == 0,
			Reason: value(0).String(), Message: value(0).String(),
		}
	}
	return r
}

func drain(t testing.TB, q *Queue, visit func(*stream.Result)) {
	t.Helper()
	for {
		n, err := q.Peek(777, visit)
		if must(t, err); n == 0 {
			return
		}
		q.Done(n, 0)
	}
}

func TestResultsComeBackExactly(t *testing.T) {
	const notStored = 2 // Audience and AllAccumulators, which only decide what each upstream is given
	expect(t, "fields of Result that blocks and randomResult must cover", reflect.TypeFor[stream.Result]().NumField()-notStored, 18)
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 0))
	s := open(t, dir, Options{})
	s.Outbox().SetUpstreams([]string{"db"})
	var want []string
	for i := range 6000 {
		r := randomResult(random)
		s.Outbox().Add(r)
		if want = append(want, exact(r)); i%1700 == 1000 {
			checkpoint(t, s)
			must(t, s.Close())
			s = open(t, dir, Options{})
		}
	}
	s.Outbox().Publish()
	drain(t, s.Outbox().Queue("db"), func(r *stream.Result) {
		if exact(r) != want[0] {
			t.Fatalf("got  %s\nwant %s", exact(r), want[0])
		}
		want = want[1:]
	})
	expect(t, "results never seen", len(want), 0)
}

func TestSpellingsAreNotStored(t *testing.T) {
	with := func(values ...stream.Value) []byte {
		var w blockWriter
		r := new(stream.Result)
		for _, v := range values {
			r.Fields = append(r.Fields, stream.Field{Value: v})
		}
		return w.append(w.start(nil), r, "")
	}
	spelled := with(stream.Float(21.5).Spelled("21.50"), stream.Boolean(true).Spelled("ON"))
	expect(t, "block", string(spelled), string(with(stream.Float(21.5), stream.Boolean(true))))
}

func addRange(o *Outbox, from, to int) {
	for n := from; n < to; n++ {
		o.Add(&stream.Result{Pipeline: "p", End: stream.Time(n), Fields: []stream.Field{{Name: "noise", Value: stream.Float(math.Sqrt(float64(n)))}}})
	}
	o.Publish()
}

func ignore(*stream.Result) {}

func TestResultsAreHiddenUntilPublished(t *testing.T) {
	o := open(t, t.TempDir(), Options{}).Outbox()
	o.SetUpstreams([]string{"db"})
	q := o.Queue("db")
	o.Add(&stream.Result{})
	n, _ := q.Peek(10, ignore)
	expect(t, "peeked and woken before Publish", n+len(q.Ready()), 0)
	o.Publish()
	n, _ = q.Peek(10, ignore)
	expect(t, "peeked and woken after Publish", n+len(q.Ready()), 2)
}

func TestDeliveredResultsAreNeverWritten(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	o := s.Outbox()
	o.SetUpstreams([]string{"db"})
	addRange(o, 0, 100_000)
	expect(t, "Pressed", o.Pressed(), true)
	drain(t, o.Queue("db"), ignore)
	expect(t, "Pressed once drained", o.Pressed(), false)
	expect(t, "Dirty", o.Dirty(), true)
	checkpoint(t, s)
	expect(t, "Dirty after a checkpoint", o.Dirty(), false)
	if size := s.Stats().CheckpointSize; size > 100 {
		t.Errorf("the checkpoint has %d bytes", size)
	}
}

// One upstream is dead and one is slow, on its own goroutine, while checkpoints run on another.
func TestCapDropsTheOldest(t *testing.T) {
	const total, limit = 100_000, 300 << 10
	var log bytes.Buffer
	dir := t.TempDir()
	s := open(t, dir, Options{OutboxMax: limit, Log: slog.New(slog.NewTextHandler(&log, nil))})
	o := s.Outbox()
	o.SetUpstreams([]string{"dead", "live", "slow"})
	var others, committer sync.WaitGroup
	var slowGot uint64
	others.Go(func() {
		q := o.Queue("slow")
		for last := stream.Time(-1); last < total-1; time.Sleep(time.Millisecond) {
			n, _ := q.Peek(200, func(r *stream.Result) {
				if r.End <= last {
					t.Errorf("%d follows %d", r.End, last)
				}
				last = r.End
			})
			q.Done(n/2, 0)
			q.Done(0, n-n/2)
			slowGot += uint64(n)
		}
	})
	for n := 0; n < total; n += 1000 {
		addRange(o, n, n+1000)
		drain(t, o.Queue("live"), ignore)
		if size := o.Stats().Bytes; size > limit {
			t.Fatalf("%d bytes", size)
		}
		if n%7000 == 0 {
			committer.Wait()
			c := s.Begin()
			committer.Go(func() { expect(t, "Commit", c.Commit(), nil) })
		}
	}
	others.Wait()
	committer.Wait()
	checkpoint(t, s)
	must(t, s.Close())
	expect(t, "losses to damage", len(s.Damage()), 0)
	expect(t, "errors logged", strings.Count(log.String(), "level=ERROR msg=\"the outbox is full"), 1)

	o = open(t, dir, Options{OutboxMax: limit}).Outbox()
	stats := o.Stats().Upstreams
	expect(t, "live", stats[1], QueueStats{Name: "live", Produced: total, Delivered: total})
	expect(t, "slow's delivered and set aside", stats[2].Delivered+stats[2].SetAside, slowGot)
	expect(t, "slow's dropped", stats[2].Dropped, total-slowGot)
	next := int64(stats[0].Dropped)
	if next == 0 || stats[0].Waiting < 5000 || stats[0].Oldest.UnixNano() != next {
		t.Errorf("dead = %+v", stats[0])
	}
	drain(t, o.Queue("dead"), func(r *stream.Result) { expect(t, "result", int64(r.End), next); next++ })
	expect(t, "end", next, total)
}

func TestDamagedOutboxDeliversTheRest(t *testing.T) {
	const total = 20_000
	for name, key := range map[string][]byte{"first block": blockKey(ordinary, 0), "second block": blockKey(ordinary, 1), "last block": nil, "positions": queuesKey} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := open(t, dir, Options{})
			s.Outbox().SetUpstreams([]string{"db"})
			addRange(s.Outbox(), 0, total)
			checkpoint(t, s, "k", "v")
			if key == nil {
				key = blockKey(ordinary, s.outbox.nextID-1)
			}
			var value []byte
			must(t, s.db.Get(key, func(v []byte) { value = slices.Concat(key, v) }))
			must(t, s.Close())
			flipped := bytes.Clone(value)
			flipped[len(flipped)-1] ^= 1
			must(t, os.WriteFile(filepath.Join(dir, databaseName), bytes.ReplaceAll([]byte(files(t, dir)[databaseName]), value, flipped), 0o600))

			s = open(t, dir, Options{})
			got, last := uint64(0), stream.Time(-1)
			drain(t, s.Outbox().Queue("db"), func(r *stream.Result) {
				expect(t, "in order", r.End > last, true)
				got, last = got+1, r.End
			})
			expect(t, "stats", s.Outbox().Stats().Upstreams[0], QueueStats{Name: "db", Produced: total, Delivered: got, Dropped: total - got})
			expect(t, "state", stored(t, s), "k=v")
			if name == "positions" {
				expect(t, "delivered", got, total)
			} else if got < total-4000 || !strings.Contains(fmt.Sprint(s.Damage()), fmt.Sprint(total-got, " results that waited")) {
				t.Errorf("delivered %d, and said %q", got, s.Damage())
			}
		})
	}
}

// site makes one-minute results: mean, min, max and count of three noisy two-decimal fields.
type site struct {
	random  *rand.Rand
	devices []string
	result  stream.Result
}

func newSite(devices int) *site {
	s := &site{random: rand.New(rand.NewPCG(1, 0))}
	for range devices {
		s.devices = append(s.devices, fmt.Sprintf("0x%016x", s.random.Uint64())) // as Zigbee's are, but with no common prefix
	}
	s.result = stream.Result{Pipeline: "env", Measurement: "env", Pane: stream.Final,
		Key: []stream.Label{{Name: "device"}}, Tags: []stream.Label{{Name: "host", Value: "gateway-17"}}}
	for _, field := range []string{"temperature", "humidity", "pressure"} {
		for _, aggregate := range []string{"mean", "min", "max", "count"} {
			s.result.Fields = append(s.result.Fields, stream.Field{Name: field + "_" + aggregate})
		}
	}
	return s
}

func (s *site) next(minute, device int) *stream.Result {
	r := &s.result
	r.Key[0].Value, r.Start = s.devices[device], 1.8e18+stream.Time(minute)*60e9
	r.End, r.Point = r.Start+60e9, r.Start
	count := 58 + s.random.IntN(5)
	for i, level := range []float64{21, 55, 1013} {
		sum, low, high := 0.0, math.Inf(1), math.Inf(-1)
		for range count {
			v := math.Round((level+float64(device%17)+10*s.random.Float64())*100) / 100
			sum, low, high = sum+v, min(low, v), max(high, v)
		}
		f := r.Fields[4*i:]
		f[0].Value, f[1].Value, f[2].Value, f[3].Value = stream.Float(sum/float64(count)), stream.Float(low), stream.Float(high), stream.Integer(int64(count))
	}
	return r
}

// Without -full, an hour of results must fit in an hour's share of the cap.
func TestDefaultCapHoldsThreeDays(t *testing.T) {
	const devices, threeDays = 1000, 3 * 24 * 60
	minutes := 60
	if *fullSize {
		minutes = threeDays
	}
	dir, source := t.TempDir(), newSite(devices)
	options := Options{OutboxMax: DefaultOutboxMax * int64(minutes) / threeDays}
	s := open(t, dir, options)
	s.Outbox().SetUpstreams([]string{"db"})
	for minute := range minutes {
		for _, device := range source.random.Perm(devices) {
			s.Outbox().Add(source.next(minute, device))
			s.Outbox().Publish()
		}
		if minute%5 == 4 {
			checkpoint(t, s)
		}
	}
	total := minutes * devices
	t.Logf("%d results: outbox %d bytes (%.1f each), %+v", total, s.Outbox().Stats().Bytes, float64(s.Outbox().Stats().Bytes)/float64(total), s.Stats())
	must(t, s.Close())

	started := time.Now()
	s = open(t, dir, options)
	opened, got := time.Now(), 0
	drain(t, s.Outbox().Queue("db"), func(r *stream.Result) {
		expect(t, "minute", int64(r.Start-1.8e18)/60e9, int64(got/devices))
		got++
	})
	expect(t, "results", got, total)
	checkpoint(t, s)
	t.Logf("opened in %v, drained in %v, leaving %d bytes; peak resident %d KiB",
		opened.Sub(started), time.Since(opened), s.Stats().DatabaseSize, memoryKiB(t, "VmHWM"))
}

func BenchmarkAdd(b *testing.B) {
	o, source := open(b, b.TempDir(), Options{}).Outbox(), newSite(1000)
	o.SetUpstreams([]string{"db"})
	r := source.next(0, 0)
	b.ReportAllocs()
	for n := 0; b.Loop(); n++ {
		r.Key[0].Value = source.devices[n%1000]
		if o.Add(r); n%500 == 0 {
			o.Publish()
			drain(b, o.Queue("db"), ignore)
		}
	}
}

func FuzzBlock(f *testing.F) {
	var w blockWriter
	random := rand.New(rand.NewPCG(2, 0))
	for range 5 {
		f.Add(w.append(w.append(w.start([]*Queue{{roll: "id", to: Upstream{Name: "db"}}}), randomResult(random), ""), randomResult(random), "why"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		new(Outbox).decodeQueues(data)
		for r := newBlockReader(data); r.next("db") && r.result() != nil; {
			again := newBlockReader(w.append(w.start(nil), r.layout.Result, r.layout.reason))
			if !again.next("db") || again.result() == nil || exact(again.layout.Result) != exact(r.layout.Result) {
				t.Fatalf("%s does not survive encoding", exact(r.layout.Result))
			}
		}
	})
}

// SetAside refuses a result of its own making, and gets it onto the disk.
func (q *Queue) SetAside(line []byte, reason string) error {
	o := q.outbox
	o.Assign([]Upstream{q.to})
	q = o.Queue(q.to.Name)
	o.Add(&stream.Result{Pipeline: string(line)})
	o.Publish()
	_, err := q.Peek(1, ignore)
	return errors.Join(err, q.Refuse(map[int]string{0: reason}), o.store.Begin().Commit())
}
