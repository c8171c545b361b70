package configs

import (
	"slices"
	"time"

	"weir/pipeline"
	"weir/stages"
	"weir/stream"
	"weir/windows"
)

// This file compiles what gives a reading its context: changing labels, the lookup and carry.

// compileStages puts those around the other stages. The lookup comes before carry, unless its row depends on what is carried.
func (p *part) compileStages() error {
	r, changing := &p.refining, p.changingLabels()
	p.lookup, r.derived = p.lookupStage(), slices.Clone(p.supplied())
	if err := r.compile(p.Pipeline, p.selection); err != nil {
		return err
	}
	var first, joined []stages.Stage
	if changing != nil {
		first = append(first, &stages.SplitChanging{Own: len(p.identityLabels()), Names: changing, KeepsEmpty: r.wanted.Empty})
	}
	checks := slices.IndexFunc(r.stages, usesJoinedValues)
	if p.rowFollowsFrom(p.identityLabels()) {
		first = append(first, p.lookup)
	} else if p.lookup != nil {
		joined = append(joined, p.lookup)
	}
	for _, f := range p.Fields {
		if kind := f.Type.OrFloat(); kind != stream.KindFloat && f.Expr == "" && slices.Contains(p.supplied(), f.Name) {
			joined = append(joined, stages.Declared{Field: f.Name, Kind: kind})
		}
	}
	first, joined = append(first, r.stages[:checks]...), append(joined, r.stages[checks:]...)
	if len(p.Carry) == 0 {
		r.stages = append(first, joined...)
		return nil
	}
	r.stages, p.carry = joined, &pipeline.CarrySpec{Before: first, Wait: time.Duration(p.Watermark.OutOfOrderness)}
	for _, name := range p.Carry {
		p.carry.Values = append(p.carry.Values, p.carried(name))
	}
	return nil
}

func usesJoinedValues(s stages.Stage) bool {
	_, derives := s.(*stages.Derive)
	return derives || dropsReadings(s)
}

// carried also has the decoder read it.
func (p *part) carried(name string) pipeline.Carried {
	wanted := &p.refining.wanted
	i := slices.IndexFunc(p.changing(), func(l Label) bool { return l.Name == name })
	if i < 0 {
		wanted.Numbers = appendNew(wanted.Numbers, name)
		return pipeline.Carried{Name: name, Hold: time.Duration(p.Hold)}
	}
	wanted.Empty = true // a message may have nothing else
	if l := p.changing()[i]; l.Path == "" && l.Split == "" {
		wanted.Texts = appendNew(wanted.Texts, name)
	}
	return pipeline.Carried{Name: name, OutlivesDevice: true}
}

// measured returns what tells the fields that make a reading count. Those that the pipeline supplies do not.
func (p *Pipeline) measured(takes func(*stream.Field) bool) func(*stream.Field) bool {
	supplied := p.supplied()
	if len(supplied) == 0 {
		return takes
	}
	return func(f *stream.Field) bool { return !slices.Contains(supplied, f.Name) && takes(f) }
}

// keying returns the stage that gives a reading its key, and what more a key with changing labels needs.
func (p *part) keying(s *pipeline.PipelineSpec) (stages.DeviceStage, *pipeline.ChangingSpec) {
	byChanging := stages.NewKeyByChanging(s.KeyLabels, s.DeviceLabels)
	if byChanging == nil {
		return stages.KeyBy(s.KeyLabels, s.DeviceLabels), nil
	}
	if window, is := s.Operators[0].(*windows.Spec); is {
		window.Fills = true // an order may have time in a window, and no reading
	}
	changing := &pipeline.ChangingSpec{KeyByChanging: byChanging}
	if aligned, is := p.windowing.assigner.(windows.Aligned); is {
		changing.Timeline = aligned
	}
	return byChanging, changing
}
