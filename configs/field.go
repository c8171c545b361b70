package configs

import (
	"slices"
	"strconv"
	"strings"

	"weir/aggregates"
)

// Field is one measured quantity. A bare name in the file sets Name alone.
type Field struct {
	Name       string    `json:"name"`
	Path       string    `json:"path,omitempty"`
	Expr       string    `json:"expr,omitempty"`
	Valid      *Range    `json:"valid,omitempty"`
	Ignore     []float64 `json:"ignore,omitempty"`
	Aggregates []string  `json:"aggregates,omitempty"` // empty: the pipeline's
	Hidden     bool      `json:"hidden,omitempty"`     // kept for having, when and top, and in no result
}

// Range includes both ends, and either may be open.
type Range struct {
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// Dedup drops a device's repeats: readings with the same time, or the same Sequence field.
type Dedup struct {
	Sequence string `json:"sequence,omitempty"`
	Keep     int    `json:"keep"` // readings remembered for each device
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
	}
	if len(p.Fields) > 0 && len(p.shownFields()) == 0 {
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
