package configs

import (
	"cmp"
	"slices"
	"time"
)

// CannotFeed says why the pipeline's windows cannot be merged by another pipeline or a hub, or is empty.
func (p *Pipeline) CannotFeed() string {
	switch w := p.Window; {
	case p.OnlyAlarms():
		return "it has no window"
	case p.Evictor != nil || w.Type.OnGrid() && w.Type != Tumbling && w.Slide != w.Size:
		return "its windows overlap, evict or leave gaps, so readings would be counted twice or not at all"
	case w.Type == Shifts:
		return "its shifts cross the edges of other windows"
	case !w.Type.OnGrid() && w.Type != Adaptive && w.Type != "":
		return "its windows, of type " + string(w.Type) + ", have no fixed bounds to merge by"
	case p.Top != nil || p.Having != "":
		return "top and having leave some of its readings out"
	}
	return ""
}

// checkMerging applies the rules for a pipeline whose input is accumulators, from below or from gateways.
func (p *Pipeline) checkMerging(c checker) {
	const why = "this pipeline merges accumulators and sees no readings, so that belongs to the one that does"
	c.refuse(why, "filter", "dedup", "evictor", "hold", "nulls", "allowed_lateness")
	for i := range p.Fields {
		c.at("fields").index(i).refuse(why, "path", "expr", "valid", "ignore", "counter", "nulls")
	}
	if p.Trigger.uses(func(t *Trigger) bool { return t.Delta != nil }) {
		c.at("trigger").fail("delta compares readings, and this pipeline merges accumulators; use when")
	}
	if p.Watermark.Scope == PipelineScope {
		c.at("watermark").at("scope").fail("merged windows follow the watermarks of what feeds them; remove scope")
	}
	if t := p.Window.Type; !t.OnGrid() && t != "" {
		c.at("window").at("type").fail("accumulators are merged into tumbling, sliding or cumulate windows, or shifts; use one of those")
	}
}

func (p *Pipeline) checkCascade(c checker, earlier []Pipeline) {
	var names []string
	for _, e := range earlier {
		names = append(names, e.Name)
	}
	i := slices.Index(names, p.From)
	if i < 0 {
		c.at("from").fail("no pipeline above this one is named %q; %s", p.From, advise(p.From, names))
		return
	}
	below := &earlier[i]
	for j, label := range p.Key {
		if !slices.Contains(below.KeyLabels(), label) {
			c.at("key").index(j).fail("pipeline %q has no label %q; %s", below.Name, label, advise(label, below.KeyLabels()))
		}
	}
	var offered []string
	for _, f := range below.Fields {
		offered = append(offered, f.Name)
	}
	for j, f := range p.Fields {
		if offered != nil && below.listing(f.Name) == nil && !f.IsGlob() {
			c.at("fields").index(j).fail("pipeline %q has no field %q; %s", below.Name, f.Name, advise(f.Name, offered))
		}
	}
	if p.Weight != "" && p.Weight != below.Weight {
		c.at("weight").fail("readings are weighed as they arrive; give %q the same weight, and the aggregate weighted_mean", below.Name)
	}
	if below.Window.Type == Adaptive && p.usesAny("time_mean", "integral", "time_in") != "" {
		c.at("from").fail("the adaptive windows of %q carry no value across their edges; read from a tumbling pipeline", below.Name)
	}
	switch why := below.CannotFeed(); {
	case why != "":
		c.at("from").fail("pipeline %q cannot feed another: %s; read from a plain tumbling pipeline", below.Name, why)
	case p.Window.Type.OnGrid() && !c.at("window").at("size").failed() && !p.Window.contains(below.Window):
		c.at("window").fail("a window of %q would straddle two of these; make size, slide and offset whole multiples of its size", below.Name)
	}
}

// contains reports whether every window of inner lies within one slice of w.
func (w Window) contains(inner Window) bool {
	step := cmp.Or(inner.Size.Duration, inner.MaxSize)
	switch {
	case w.Type == Shifts:
		return w.shiftsContain(inner)
	case step == 0 && inner.Zone == "": // inner has a mistake of its own
		return true
	case step == 0:
		return w.Zone == inner.Zone && w.Offset == inner.Offset && inner.Size.divides(w.Size) && (w.Type == Tumbling || inner.Size.divides(w.Slide))
	case (w.Offset-inner.Offset)%step != 0:
		return false
	case w.Zone == "":
		return w.Size.Duration%step == 0 && w.Slide.Duration%step == 0
	}
	zone, err := time.LoadLocation(w.Zone)
	if err != nil {
		return true
	}
	for _, month := range []time.Month{time.January, time.July} {
		if time.Date(2026, month, 1, 0, 0, 0, 0, zone).UnixNano()%int64(step) != 0 {
			return false
		}
	}
	return Duration(day)%step == 0
}

// divides reports whether calendar spans of s make up whole.
func (s Span) divides(whole Span) bool {
	a, b := s, whole
	return a.Days == 1 || a.Days > 0 && b.Days > 0 && b.Days%a.Days == 0 ||
		a.Weeks > 0 && b.Weeks > 0 && b.Weeks%a.Weeks == 0 || a.Months > 0 && b.Months > 0 && b.Months%a.Months == 0
}
