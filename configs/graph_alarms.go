package configs

import (
	"fmt"
	"slices"
	"time"

	"weir/alarms"
	"weir/census"
	"weir/expression"
	"weir/operator"
	"weir/placeholders"
	"weir/stages"
	"weir/stream"
)

// alarming is a pipeline's alarms, compiled.
type alarming struct {
	operators []operator.Spec
	onResults *census.Census // nil unless some watch results
	subjects  []census.Subject
}

// compileAlarms also has the decoder read what they need. tags is the gateway's.
func (p *part) compileAlarms(tags []stream.Label) error {
	if p.OnlyAlarms() && !slices.ContainsFunc(p.Alarms, func(a Alarm) bool { return a.Silent > 0 }) {
		p.refining.wanted.All = false
	}
	for i := range p.Alarms {
		a := &p.Alarms[i]
		spec, err := p.alarmSpec(a, tags)
		if err != nil {
			return fmt.Errorf("alarm %q: %w", a.Name, err)
		}
		p.alarming.operators = append(p.alarming.operators, spec)
	}
	return nil
}

func (p *part) alarmSpec(a *Alarm, tags []stream.Label) (operator.Spec, error) {
	id := alarms.Identity{
		Name: a.Name, Severity: a.Severity, Message: placeholders.Parse(a.Message),
		Measurement: p.Output.Measurement + AlarmSuffix, Upstreams: p.upstreamsOf(a), OwnUpstreams: a.Upstreams != nil,
	}
	if a.Silent > 0 {
		return &alarms.OnSilence{Identity: id, For: time.Duration(a.Silent)}, nil
	}
	labels := slices.Clone(p.AlarmLabels(a))
	for _, tag := range tags {
		labels = append(labels, tag.Name)
	}
	rule := &alarms.Rule{For: time.Duration(a.For), ClearFor: time.Duration(a.ClearFor), Shown: p.conditionFields(a)}
	rule.Judged = len(rule.Shown)
	for _, name := range id.Message.Fields(labels) {
		if !slices.Contains(rule.Shown, name) && a.Watch == WatchReadings {
			p.refining.wantAny(name)
		}
		rule.Shown = appendNew(rule.Shown, name)
	}
	var err error
	if rule.Raise, err = p.alarmCondition(a, "raise", a.Raise); err != nil {
		return nil, err
	}
	if rule.Clear, err = p.alarmCondition(a, "clear", a.Clear); err != nil {
		return nil, err
	}
	if a.Watch == WatchReadings {
		return &alarms.OnReadings{Identity: id, Rule: rule}, nil
	}
	firesWhole := p.Window.Type == Global || p.Trigger != nil && p.Trigger.Purge
	return &alarms.OnResults{Identity: id, Rule: rule, Lookup: p.lookupByKey(), Census: p.alarming.onResults, Early: firesWhole, OnArrival: p.stampsOnArrival()}, nil
}

// lookupByKey returns the stage that gives a result the values of its key's row, or nil.
func (p *part) lookupByKey() *stages.Lookup {
	if !p.rowFollowsFrom(p.KeyLabels()) {
		return nil
	}
	spec := p.lookup.LookupSpec
	spec.OwnLabels = p.KeyLabels()
	return stages.NewLookup(spec)
}

// stampsOnArrival reports that no reading can have a time of its own.
func (p *part) stampsOnArrival() bool {
	if p.below != nil {
		return p.below.stampsOnArrival()
	}
	return p.Time.Field == "" && slices.Contains([]string{FormatJSON, FormatCBOR, FormatCSV, FormatValue}, p.Format)
}

func (p *part) alarmCondition(a *Alarm, key, source string) (c alarms.Condition, err error) {
	if source == "" {
		return c, nil
	}
	c.Source = source
	if a.Watch == WatchReadings {
		c.Formula, err = p.refining.formula(source, p.Pipeline)
	} else {
		c.Formula, err = stages.Compile(source, p.KeyLabels())
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", key, err)
	}
	subject := census.Subject{What: fmt.Sprintf("%s of alarm %q", key, a.Name), HasValue: c.HasValue, Reads: fieldsIn(source, p.AlarmLabels(a))}
	if a.Watch == WatchReadings {
		p.alarming.subjects = append(p.alarming.subjects, subject)
		return c, nil
	}
	if p.alarming.onResults == nil {
		p.alarming.onResults = new(census.Census)
	}
	p.alarming.onResults.Add(subject)
	return c, nil
}

// wantAny has the decoder read a field, whether it is a number or text.
func (r *refining) wantAny(name string) {
	r.want(name)
	if !slices.Contains(r.derived, name) {
		r.wanted.Texts = appendNew(r.wanted.Texts, name)
	}
}

// conditionFields names the fields that an alarm's conditions read.
func (p *Pipeline) conditionFields(a *Alarm) []string {
	return appendNew(fieldsIn(a.Raise, p.AlarmLabels(a)), fieldsIn(a.Clear, p.AlarmLabels(a))...)
}

// fieldsIn names what an expression reads, other than labels. It gives nothing for one with a mistake.
func fieldsIn(source string, labels []string) (names []string) {
	e, err := expression.Compile(source)
	if err != nil {
		return nil
	}
	for _, in := range e.Inputs {
		if !slices.Contains(labels, in.Name) {
			names = append(names, in.Name)
		}
	}
	return names
}
