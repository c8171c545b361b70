package pipeline

import (
	"slices"

	"weir/points"
	"weir/state/wire"
	"weir/stream"
)

// An operator keeps its own points apart, and those of operators that are gone. It knows nothing of one that lives on
// under another measurement, as when two pipelines swap names. So a pipeline that comes to a measurement which
// another has left writes a few microseconds later, at the times for which that one may have points there.

// tenancy is where one pipeline's points have stood.
type tenancy struct {
	latest stream.Time // of all its points, before any shift; 0 if it has had none
	leases []lease     // the first that fits a point applies
}

// lease moves the points of a measurement, up to a time.
type lease struct {
	measurement  string
	until, shift stream.Time
}

// place gives a result its shift.
func (t *tenancy) place(r *stream.Result) {
	t.latest = max(t.latest, r.Point)
	for _, l := range t.leases {
		if r.Point <= l.until && r.Measurement == l.measurement {
			r.Point += l.shift
			return
		}
	}
}

func (t *tenancy) code(c *wire.Codec) {
	c.Time(&t.latest)
	for i := range wire.List(c, &t.leases) {
		l := &t.leases[i]
		c.String(&l.measurement)
		c.Time(&l.until)
		c.Time(&l.shift)
	}
}

// vacancies is the measurements that pipelines have left.
type vacancies struct {
	until   map[string]*stream.Time // the latest point that may have been left in each
	tenants int64                   // that have come to one since
}

func (v *vacancies) code(c *wire.Codec) {
	wire.Map(c, &v.until, c.Time)
	c.Int(&v.tenants)
}

// nextShift is above any n in ordinary use, below those after a loss of state, and no whole microsecond.
func (v *vacancies) nextShift() stream.Time {
	const lowest, step, choices = 10_001, 1000, 89
	v.tenants++
	return stream.Time(lowest + (v.tenants-1)%choices*step)
}

// keepsPoints reports whether the heir, which may be nil, knows the points of the pipeline's results.
func (p *pipeline) keepsPoints(heir *pipeline) bool { return heir.successorOf(p.operators[0]) != nil }

// changeTenants follows an edit, once the old pipelines have emitted all that they will.
func (g *Graph) changeTenants(next []*pipeline) {
	v := &g.legacy.vacancies
	for _, old := range g.pipelines {
		t, heir := &old.legacy.tenancy, withID(next, old.ID)
		if t.latest == 0 {
			continue
		}
		moves := old.keepsPoints(heir) && heir.Measurement != old.Measurement
		if moves || len(t.leases) > 0 && !old.keepsPoints(heir) {
			until := wire.Entry(&v.until, old.Measurement)
			*until = max(*until, t.latest)
		}
		if moves {
			t.leases = append(t.leases, lease{measurement: old.Measurement, until: t.latest})
		}
	}
	for _, p := range next {
		t, old := &p.legacy.tenancy, withID(g.pipelines, p.ID)
		until := -stream.Forever
		switch {
		case old == nil || !old.keepsPoints(p):
			t.leases = nil
		case old.Measurement == p.Measurement:
			continue
		default: // its keys were made before they could learn of the points of operators that are gone
			forgotten := g.points.Placer(points.Series{Measurement: p.Measurement, Tags: p.Tags}, 0).NewLedger()
			until = forgotten.Latest()
		}
		if left := v.until[p.Measurement]; left != nil {
			until = max(until, *left)
		}
		if until > -stream.Forever {
			t.leases = append(t.leases, lease{p.Measurement, until, v.nextShift()})
		}
	}
}

func withID(pipelines []*pipeline, id string) *pipeline {
	if i := slices.IndexFunc(pipelines, func(p *pipeline) bool { return p.ID == id }); i >= 0 {
		return pipelines[i]
	}
	return nil
}
