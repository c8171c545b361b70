package configs

import (
	"slices"
	"strings"
)

// LooksBack reports whether a window's result can depend on readings before its start.
func (p *Pipeline) LooksBack() bool {
	return !p.Window.Type.OnGrid() || p.usesAny("time_mean", "integral", "increase", "rate", "difference", "time_in", "transitions") != ""
}

// IsRunningTotal reports whether each result has all the readings that its key has ever had.
func (p *Pipeline) IsRunningTotal() bool {
	return p.Window.Type == Global && (p.Trigger == nil || !p.Trigger.Purge)
}

// Grows reports whether a field of the results is a count or a meter's rise, which more readings can only raise.
func (p *Pipeline) Grows(name string) bool {
	fits := func(f resultField) bool {
		before, after, isAny := strings.Cut(f.name, anyField)
		return f.name == name || isAny && strings.HasPrefix(name, before) && strings.HasSuffix(name, after)
	}
	all := p.aggregateFields(p.namedFields()...)
	grows := func(f resultField) bool { return f.aggregate == "count" || f.aggregate == "increase" }
	return slices.ContainsFunc(all, func(f resultField) bool { return grows(f) && fits(f) })
}
