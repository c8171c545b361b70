package pipeline

import (
	"weir/aggregates"
	"weir/state"
	"weir/windows"
)

// eachSeries visits the series whose last value has time still to be credited.
func (p *pipeline) eachSeries(k *key, visit func(tracked)) {
	if !k.layout.series || p.grid == nil {
		return
	}
	for _, d := range p.devices(k) {
		for i := range d.series {
			if t := (tracked{Series: &d.series[i], device: d, field: i}); p.unfinished(k, t) {
				visit(t)
			}
		}
	}
}

func (p *pipeline) unfinished(k *key, t tracked) bool {
	last, ok := t.Last()
	return ok && p.grid != nil && k.layout.plans[t.field].Parts&aggregates.Level != 0 && t.Credited < p.reach(last)
}

func (p *pipeline) scheduleSeries(k *key, t tracked) {
	if p.unfinished(k, t) {
		end := p.grid.End(p.grid.Closed(t.Credited) + 1)
		due := state.Dues{state.Running: windows.Plus(p.lagOf(t), end), state.Event: end}
		if k.due.Lower(due); k.crowd != nil {
			k.crowd.seriesDue.Lower(due)
		}
	}
}

// seriesWait reports that none of a crowd's series has work by this mark and running time. A crowd
// wakes whenever a device goes idle, which must not cost a visit to every other.
func seriesWait(k *key, mark, now int64) bool {
	return k.crowd != nil && mark < k.crowd.seriesDue[state.Event] && now < k.crowd.seriesDue[state.Running]
}

func (p *pipeline) rescheduleSeries(k *key) {
	if seriesWait(k, k.mark, p.core.now) {
		k.due.Lower(k.crowd.seriesDue)
		return
	}
	if k.crowd != nil {
		k.crowd.seriesDue = state.Dues{never, never}
	}
	p.eachSeries(k, func(t tracked) { p.scheduleSeries(k, t) })
}

// extend lets the last value stand to the end of the windows that mark closes.
func (p *pipeline) extend(k *key, t tracked, mark int64) {
	last, _ := t.Last()
	if to := min(p.grid.End(p.grid.Closed(mark)), p.reach(last)); to > t.Credited {
		p.weigh(k, t, stretch{t.Credited, to, last.Value}, 1, last.Value)
		t.Credited = to
	}
}

func (p *pipeline) extendSeries(k *key, mark int64) {
	if !seriesWait(k, mark, -never) {
		p.eachSeries(k, func(t tracked) { p.extend(k, t, mark) })
	}
}

// extendSilentSeries supposes that each device's clock has run on since it was last heard.
func (p *pipeline) extendSilentSeries(k *key) {
	if !seriesWait(k, -never, p.core.now) {
		p.eachSeries(k, func(t tracked) { p.extend(k, t, windows.Distance(p.lagOf(t), p.core.now)) })
	}
}
