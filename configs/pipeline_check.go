package configs

import (
	"slices"
	"strings"
	"time"

	"weir/windows"
)

// check fills in the defaults of everything but the source, and applies the rules.
func (p *Pipeline) check(c checker, earlier []Pipeline) {
	if c.at("name").name(p.Name) && slices.ContainsFunc(earlier, func(e Pipeline) bool { return e.Name == p.Name }) {
		c.at("name").fail("there are two pipelines named %q; rename one", p.Name)
	}
	p.checkChangingLabels(c)
	p.checkCarry(c.at("carry"))
	p.checkLookup(c.at("lookup"))
	p.checkWindow(c)
	p.checkTiming(c)
	p.checkFields(c)
	p.checkTypes(c, earlier)
	p.checkFiring(c)
	p.checkExpressions(c)
	p.checkTop(c.at("top"))
	p.checkOutput(c.at("output"), earlier)
	p.checkCompute(c.at("compute"))
	if p.Window.Type == Shifts && slices.Contains(p.KeyLabels(), windows.ShiftLabel) {
		c.at("window").fail("shifts give results the label shift, which the key has already; rename that label")
	}
	p.checkNeighbours(c)
	p.checkAlarms(c.at("alarms"), earlier)
	if p.From != "" || p.Format == FormatAccumulators {
		p.checkMerging(c)
	}
	if p.From != "" {
		p.checkCascade(c, earlier)
	}
}

func (p *Pipeline) checkTiming(c checker) {
	w, at := &p.Watermark, c.at("watermark")
	orDefault(at.at("out_of_orderness"), &w.OutOfOrderness, Duration(5*time.Second))
	positive(at.at("idle_timeout"), &w.IdleTimeout, Duration(30*time.Second))
	orDefault(at.at("scope"), &w.Scope, DeviceScope)
	at.at("scope").oneOf(string(w.Scope), string(DeviceScope), string(PipelineScope))
	checkLength(at.at("out_of_orderness"), w.OutOfOrderness)
	checkLength(at.at("idle_timeout"), w.IdleTimeout)
	if p.AllowedLateness != nil {
		checkLength(c.at("allowed_lateness"), *p.AllowedLateness)
	}
	checkLength(c.at("hold"), p.Hold)
}

// mayProduce reports whether a result can have the field <field>_<aggregate>.
func (p *Pipeline) mayProduce(name string) bool {
	fields := p.shownFields()
	if len(p.Fields) == 0 {
		fields = []Field{{Name: "*"}}
	}
	return slices.ContainsFunc(fields, func(f Field) bool {
		return slices.ContainsFunc(p.aggregatesOf(f), func(a string) bool { return resultField{f.Name + "_" + a, f.Name, a}.mayBeNamed(name) })
	})
}

func (p *Pipeline) shownFields() []Field {
	return slices.DeleteFunc(slices.Clone(p.Fields), func(f Field) bool { return f.Hidden })
}

// listedResults gives <field>_<aggregate> for the fields that are listed.
func (p *Pipeline) listedResults() []string {
	var names []string
	for _, f := range p.shownFields() {
		for _, aggregate := range p.aggregatesOf(f) {
			names = append(names, f.Name+"_"+aggregate)
		}
	}
	return names
}

func (p *Pipeline) checkResultName(c checker, name string) {
	switch {
	case p.mayProduce(name):
	case len(p.Fields) > 0:
		c.fail("no result has a field %q; %s", name, advise(name, p.listedResults()))
	default:
		c.fail("no result has a field %q; write <field>_<aggregate>, with one of %s", name, strings.Join(p.Aggregates, ", "))
	}
}

func (p *Pipeline) checkTop(c checker) {
	if p.Top == nil {
		return
	}
	if p.Top.N <= 0 {
		c.at("n").fail("the number of keys to keep is needed; write one such as n: 10")
	}
	p.checkAggregateName(c.at("by"), p.Top.By)
	if t := p.Window.Type; !t.OnGrid() && t != "" {
		c.fail("keys are ranked within a window that they share; use a tumbling, sliding or cumulate window")
	}
	if p.Evictor != nil || p.Trigger.uses(func(t *Trigger) bool { return t.Delta != nil || t.When != "" }) {
		c.fail("the keys of a ranking fire together, so one key's values cannot evict or trigger; remove the evictor, delta or when")
	}
}

func (p *Pipeline) checkOutput(c checker, earlier []Pipeline) {
	o := &p.Output
	p.checkMeasurement(c.at("measurement"))
	if p.Window.Type == Cumulate {
		orDefault(c.at("timestamp"), &o.Timestamp, "end")
		if o.Timestamp == "start" {
			c.at("timestamp").fail("cumulate windows share a start, so their points stand at their ends; remove timestamp")
		}
	} else {
		orDefault(c.at("timestamp"), &o.Timestamp, "start")
	}
	c.at("timestamp").oneOf(o.Timestamp, "start", "end")
	orDefault(c.at("counts"), &o.Counts, "integer")
	c.at("counts").oneOf(o.Counts, "integer", "float")
	orDefault(c.at("field_name"), &o.FieldName, "{field}_{aggregate}")
	p.checkFieldName(c.at("field_name"))
	for i, r := range o.Rename {
		at := c.at("rename").index(i)
		if p.Window.Type != NoWindow && !slices.Contains(p.usedAggregates(), r.From) {
			p.checkResultName(at.at("from"), r.From)
		}
		at.at("to").name(r.To)
		if p.renameCollides(r) {
			at.at("to").fail("results have a %q already; choose another name, or rename that too", r.To)
		}
		if slices.ContainsFunc(o.Rename[:i], func(e Rename) bool { return e.From == r.From || e.To == r.To }) {
			at.fail("an earlier item renames the same field, or to the same name; keep one")
		}
	}
	p.checkNamesDiffer(c)
	for _, other := range earlier {
		if other.Name != p.Name && p.mayOverwrite(&other) {
			c.at("measurement").fail("pipeline %q writes the same fields and tags to %q, so they would overwrite each other; change the measurement or field_name of one, or give each a tag of its own, as in tags: [{name: source, value: %s}]",
				other.Name, o.Measurement, p.Name)
		}
	}
}

func (p *Pipeline) checkFieldName(c checker) {
	template := p.Output.FieldName
	sample := strings.NewReplacer("{field}", "f", "{aggregate}", "a").Replace(template)
	used := slices.Compact(slices.Sorted(slices.Values(p.usedAggregates())))
	oneEach := len(p.Fields) > 0 && len(p.listedResults()) == len(p.shownFields())
	switch hasField := strings.Contains(template, "{field}"); {
	case strings.ContainsAny(sample, "{}"):
		c.fail(`only {field} and {aggregate} can be filled in; write a template such as "{field}_{aggregate}"`)
	case !hasField && (len(p.Fields) == 0 || len(p.shownFields()) > 1 || slices.ContainsFunc(p.shownFields(), Field.IsGlob)):
		c.fail("several fields would get one name; put {field} in the template")
	case !strings.Contains(template, "{aggregate}") && len(used) > 1 && !oneEach && p.Window.Type != NoWindow:
		c.fail("several aggregates would get one name; put {aggregate} in the template, or keep one aggregate")
	default:
		c.name(sample)
	}
}
