package configs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"weir/aggregates"
)

// Field is one measured quantity, or with * in its name, many. A bare name in the file sets Name alone.
type Field struct {
	Name       string    `json:"name"`
	Type       FieldType `json:"type,omitempty"` // empty: as the pipeline's types says
	Path       string    `json:"path,omitempty"`
	Expr       string    `json:"expr,omitempty"`
	Valid      *Range    `json:"valid,omitempty"`
	Ignore     []float64 `json:"ignore,omitempty"`
	Aggregates []string  `json:"aggregates,omitempty"` // empty: the pipeline's
	Hidden     bool      `json:"hidden,omitempty"`     // kept for having, when and top, and in no result
	Counter    *Counter  `json:"counter,omitempty"`
	Nulls      Nulls     `json:"nulls,omitempty"` // empty: the pipeline's
}

// Counter says what the falls of a field mean to increase and rate.
type Counter struct {
	Wrap   float64 `json:"wrap,omitempty"`   // the value at which it starts again from 0
	Resets string  `json:"resets,omitempty"` // auto, always or never
}

// Nulls says what a null does to the value that stood. Empty is NullsEnd.
type Nulls string

// The values of nulls.
const (
	NullsEnd    Nulls = "end"
	NullsIgnore Nulls = "ignore"
)

// Range includes both ends, and either may be open.
type Range struct {
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// Dedup drops a device's repeats: readings with the same time, or the same Sequence field.
type Dedup struct {
	Sequence string `json:"sequence,omitempty"`
	Keep     int    `json:"keep"` // readings remembered for each device; with 0, only Unchanged applies
	// Unchanged drops each value that is repeated under its old timestamp.
	Unchanged bool `json:"unchanged,omitempty"`
}

func (d *Dedup) check(c checker) {
	if d.Unchanged && d.Sequence == "" && d.Keep == 0 {
		return
	}
	positive(c.at("keep"), &d.Keep, 64)
	if d.Keep > maxDedupKeep {
		c.at("keep").fail("at most %d readings are remembered for each device; lower it", maxDedupKeep)
	}
}

func (n Nulls) check(c checker) {
	c.oneOf(string(cmp.Or(n, NullsEnd)), string(NullsEnd), string(NullsIgnore))
}

func (k *Counter) check(c checker) {
	if c.at("wrap").set() && k.Wrap <= 0 {
		c.at("wrap").fail("the value at which the counter starts again must be above 0; for 16 bits, write 65536")
	}
	c.at("resets").oneOf(cmp.Or(k.Resets, "auto"), "auto", "always", "never")
}

func (p *Pipeline) checkFields(c checker) {
	if p.Window.Type == NoWindow {
		c.refuse("window type none forwards each reading as it is", "aggregates", "trigger", "evictor", "top", "having")
	}
	orDefault(c.at("aggregates"), &p.Aggregates, []string{"mean", "min", "max", "count"})
	if len(p.Aggregates) == 0 {
		c.at("aggregates").fail("the list is empty, so nothing would be emitted; name some, such as [mean, max]")
	}
	checkAggregates(c.at("aggregates"), p.Aggregates)
	p.Nulls.check(c.at("nulls"))
	if p.Dedup != nil {
		p.Dedup.check(c.at("dedup"))
	}
	for i, f := range p.Fields {
		at := c.at("fields").index(i)
		if f.Name == "" || f.Path != "" || f.Expr != "" { // otherwise the device chose the name
			at.at("name").name(f.Name)
		}
		if slices.ContainsFunc(p.Fields[:i], func(e Field) bool { return e.Name == f.Name }) {
			at.at("name").fail("the field %q is listed twice; keep one", f.Name)
		}
		if f.Path != "" {
			at.refuse("a field is read from a path or derived by expr, not both", "expr")
		}
		if v := f.Valid; v != nil && v.Min != nil && v.Max != nil && *v.Min > *v.Max {
			at.at("valid").fail("min is above max, so no value would count; swap them")
		}
		checkAggregates(at.at("aggregates"), f.Aggregates)
		f.Nulls.check(at.at("nulls"))
		if f.Counter != nil {
			f.Counter.check(at.at("counter"))
		}
	}
	if len(p.Fields) > 0 && len(p.shownFields())+len(p.Compute) == 0 {
		c.at("fields").fail("every field is hidden, so nothing would be emitted; list one that is not")
	}
	weighted := slices.Contains(p.usedAggregates(), "weighted_mean")
	if weighted && p.Weight == "" {
		c.at("weight").fail("weighted_mean needs a field to weigh by; name it, as in weight: flow")
	} else if !weighted {
		c.refuse("only the aggregate weighted_mean uses a weight", "weight")
	}
}

func checkAggregates(c checker, names []string) {
	for i, name := range names {
		number, rest := cutNumber(strings.TrimPrefix(name, "p"))
		percent, err := strconv.ParseFloat(number, 64)
		switch {
		case slices.Contains(names[:i], name):
			c.index(i).fail("%s is listed twice; keep one", name)
		case name == "avg" || name == "average":
			c.index(i).fail(`%q is not known; did you mean "mean"?`, name)
		case !strings.HasPrefix(name, "p") || rest != "" || err != nil:
			c.index(i).oneOf(name, append(aggregates.Names(), "p95")...)
		case percent <= 0 || percent >= 100:
			c.index(i).fail("a percentile lies between 0 and 100; write one such as p95 or p99.9, or use min or max")
		}
	}
}

// usedAggregates lists the pipeline's aggregates and those of each field.
func (p *Pipeline) usedAggregates() []string {
	names := slices.Clone(p.Aggregates)
	for _, f := range p.Fields {
		names = append(names, f.Aggregates...)
	}
	return names
}
