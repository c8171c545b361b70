package configs

import (
	"fmt"
	"slices"

	"weir/aggregates"
	"weir/payload"
	"weir/stages"
	"weir/stream"
)

// refining is a pipeline's stages, and what its decoder must read for them and for the window.
type refining struct {
	stages       []stages.Stage
	deviceStages []stages.DeviceStage
	wanted       payload.Wanted
	derived      []string
}

// compile puts the stages in this order: nulls, valid and ignore, derived fields as they are listed, the filter, dedup.
func (r *refining) compile(p *Pipeline, selection *aggregates.Selection) error {
	r.wanted.All, r.wanted.Types = len(p.Fields) == 0, p.wantedTypes()
	if p.Nulls == NullsIgnore || slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Nulls == NullsIgnore }) {
		r.stages = append(r.stages, stages.IgnoreNulls{Of: p.ignoresNulls})
	}
	var derivations []stages.Stage
	for _, f := range p.Fields {
		if f.Expr == "" {
			r.read(f, p)
			continue
		}
		formula, err := r.formulaAs(f.Expr, p, f.Type.OrFloat())
		if err != nil {
			return fmt.Errorf("field %q: %w", f.Name, err)
		}
		r.wanted.Empty = r.wanted.Empty || formula.NeedsNoField()
		r.derived = append(r.derived, f.Name)
		derivations = append(derivations, &stages.Derive{Field: f.Name, Formula: formula, Bounds: f.bounds(), IgnoresNulls: p.ignoresNulls(f.Name)})
	}
	r.stages = append(r.stages, derivations...)
	if p.Filter != "" {
		formula, err := r.formula(p.Filter, p)
		if err != nil {
			return fmt.Errorf("filter: %w", err)
		}
		r.stages = append(r.stages, stages.Filter{Formula: formula})
	}
	r.stages = append(r.stages, stages.Require{Takes: p.measured(selection.Takes)})
	if p.Dedup != nil && p.Dedup.Keep > 0 {
		r.want(p.Dedup.Sequence)
		r.wanted.Sequences = []string{p.Dedup.Sequence}
		r.deviceStages = append(r.deviceStages, stages.Dedup{Sequence: p.Dedup.Sequence, Keep: p.Dedup.Keep, Takes: p.measured(selection.Takes)})
	}
	if p.Dedup != nil && p.Dedup.Unchanged {
		r.deviceStages = append(r.deviceStages, stages.Unchanged{Takes: p.measured(selection.Takes)})
	}
	r.wantForWindow(p)
	return nil
}

// read asks the decoder for a field, or those of a glob, and has their values checked.
func (r *refining) read(f Field, p *Pipeline) {
	var valid stages.Stage = &stages.Valid{Field: f.Name, Bounds: f.bounds()}
	if f.IsGlob() {
		r.wanted.Globs = append(r.wanted.Globs, f.Name)
		entry := p.listing(f.Name)
		valid = &stages.ValidAmong{Includes: func(name string) bool { return p.listing(name) == entry }, Bounds: f.bounds()}
	} else {
		r.want(f.Name)
	}
	if f.Valid != nil || len(f.Ignore) > 0 {
		r.stages = append(r.stages, valid)
	}
}

func (p *Pipeline) ignoresNulls(name string) bool {
	if f := p.listing(name); f != nil && f.Nulls != "" {
		return f.Nulls == NullsIgnore
	}
	return p.Nulls == NullsIgnore
}

func (f *Field) bounds() stages.Bounds {
	b := stages.Bounds{Ignore: f.Ignore}
	if f.Valid != nil {
		b.Min, b.Max = f.Valid.Min, f.Valid.Max
	}
	return b
}

func (r *refining) wantForWindow(p *Pipeline) {
	r.want(p.Weight)
	r.want(p.Window.GapFrom)
	if p.Evictor != nil && p.Evictor.Delta != nil {
		r.want(p.Evictor.Delta.Field)
	}
	p.Trigger.uses(func(t *Trigger) bool {
		if t.Delta != nil {
			r.want(t.Delta.Field)
		}
		return false
	})
}

func (r *refining) want(name string) {
	if name != "" && !slices.Contains(r.derived, name) {
		r.wanted.Numbers = appendNew(r.wanted.Numbers, name)
	}
}

func (r *refining) formula(source string, p *Pipeline) (*stages.Formula, error) {
	return r.formulaAs(source, p, stream.KindFloat)
}

func (r *refining) formulaAs(source string, p *Pipeline, kind stream.Kind) (*stages.Formula, error) {
	formula, err := stages.CompileAs(source, p.DeviceLabels(), kind)
	if err != nil {
		return nil, err
	}
	for i, in := range formula.Inputs {
		if !formula.ReadsField(i) {
			continue
		}
		r.want(in.Name)
		if in.WantsText && !slices.Contains(r.derived, in.Name) {
			r.wanted.Texts = appendNew(r.wanted.Texts, in.Name)
		}
	}
	return formula, nil
}
