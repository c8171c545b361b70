package upstream

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"weir/stream"
)

// Coverage says which windows of one key a recording has held whole so far.
type Coverage struct {
	From, To     stream.Time
	RunningTotal bool // every result lacks what came before the recording
}

func (c Coverage) holds(r *stream.Result) bool {
	switch r.Shape {
	case stream.Single:
		return true
	case stream.Unbounded:
		return !c.RunningTotal && r.Pane != stream.Idle
	}
	return c.From <= r.Start && r.End <= c.To
}

// A Recording is where a backfill's results come from.
type Recording interface {
	Coverage(r *stream.Result) Coverage
	// Grows reports whether a field of a pipeline's results can only be greater for more readings.
	Grows(pipeline, field string) bool
}

// A HeldWindow is one that a backfill has not sent.
type HeldWindow struct {
	*stream.Result
	Why string
}

// An EdgeGuard is a Backfill of an upstream that overwrites. A window at the edge of a recording may lack readings
// that the upstream's point has. Its results wait until it turns out whole, or else until the upstream has been asked.
type EdgeGuard struct {
	*Backfill
	recording Recording
	server    server // nil if it cannot be asked
	parts     bool   // it keeps each revision, and not only the last

	waiting map[string][]*stream.Result // by pipeline and key, in order
	totals  []*stream.Result            // of running totals, which never turn out whole
	key     stream.Labels
	held    []HeldWindow
}

// askAtOnce is how many points one request asks about.
const askAtOnce = 100

// GuardEdges returns a guard on the backfill of a destination.
func GuardEdges(b *Backfill, to Destination, parts bool, from Recording) (g *EdgeGuard, err error) {
	g = &EdgeGuard{Backfill: b, recording: from, parts: parts, waiting: map[string][]*stream.Result{}}
	if askable, is := to.(interface{ server() (server, error) }); is {
		g.server, err = askable.server()
	}
	return g, err
}

// Add is Backfill.Add.
func (g *EdgeGuard) Add(r *stream.Result) error {
	if r.Shape == stream.Single || r.Upstreams != nil && !slices.Contains(r.Upstreams, g.name) {
		return g.Backfill.Add(r)
	}
	coverage := g.recording.Coverage(r)
	if coverage.RunningTotal {
		if g.totals = append(g.totals, r.Clone()); len(g.totals) >= askAtOnce {
			g.settle(pointsOf(g.totals))
			g.totals = nil
		}
		return g.err
	}
	g.key = g.key[:0].AppendString(r.Pipeline)
	for _, label := range r.Key {
		g.key = g.key.AppendString(label.Value)
	}
	isWhole := coverage.holds(r)
	waiting := slices.DeleteFunc(g.waiting[string(g.key)], func(earlier *stream.Result) bool {
		revised := earlier.Point == r.Point
		if coverage.holds(earlier) || revised && isWhole {
			g.send(earlier)
			return true
		}
		return revised && !g.parts
	})
	if isWhole {
		g.send(r)
	} else {
		waiting = append(waiting, r.Clone())
	}
	g.waiting[string(g.key)] = waiting
	return g.err
}

func (g *EdgeGuard) send(r *stream.Result) { _ = g.Backfill.Add(r) } // it keeps its error

// revisions is the results for one point, oldest first.
type revisions []*stream.Result

func (r revisions) last() *stream.Result { return r[len(r)-1] }

// pointsOf groups results by their point.
func pointsOf(results []*stream.Result) (points []revisions) {
	places := map[string]int{}
	for _, r := range results {
		id := fmt.Sprintf("%q %q %d", r.Pipeline, r.Key, r.Point)
		place, seen := places[id]
		if !seen {
			place, places[id], points = len(points), len(points), append(points, nil)
		}
		points[place] = append(points[place], r)
	}
	return points
}

// settle sends the points that replace nothing made of more, and holds back the others.
func (g *EdgeGuard) settle(points []revisions) {
	for some := range slices.Chunk(points, askAtOnce) {
		if g.err != nil {
			return
		}
		for i, why := range g.objections(some) {
			if why != "" {
				g.held = append(g.held, HeldWindow{some[i].last(), why})
				continue
			}
			for _, r := range some[i] {
				g.send(r)
			}
		}
	}
}

// Close settles the windows that the recording has left in doubt, and is then Backfill.Close.
func (g *EdgeGuard) Close() error {
	doubted := g.totals
	for _, key := range slices.Sorted(maps.Keys(g.waiting)) {
		for _, r := range g.waiting[key] {
			if g.recording.Coverage(r).holds(r) {
				g.send(r)
			} else {
				doubted = append(doubted, r)
			}
		}
	}
	g.settle(pointsOf(doubted))
	return g.Backfill.Close()
}

// Held returns the windows that were not sent, oldest first. It is complete after Close.
func (g *EdgeGuard) Held() []HeldWindow {
	slices.SortStableFunc(g.held, func(a, b HeldWindow) int { return cmp.Compare(a.Start, b.Start) })
	return g.held
}
