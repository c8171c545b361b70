package configs

import (
	"slices"
	"strings"
	"time"

	"weir/aggregates"
	"weir/placeholders"
)

// maxAlarms bounds what each of a pipeline's readings costs.
const maxAlarms = 100

// alarmTags are on every event, beside its labels.
var alarmTags = []string{"alarm", "severity"}

// checkWindow lets a pipeline with alarms have none.
func (p *Pipeline) checkWindow(c checker) {
	if c.at("window").set() || len(p.Alarms) == 0 {
		p.Window.check(c.at("window"))
		return
	}
	for _, key := range []string{"aggregates", "trigger", "evictor", "having", "top", "compute", "hold", "weight", "allowed_lateness"} {
		if c.at(key).set() {
			c.at(key).fail("with no window there are only alarms, and no results; add a window, or remove this key")
		}
	}
}

func (p *Pipeline) checkAlarms(c checker, earlier []Pipeline) {
	if len(p.Alarms) > maxAlarms {
		c.fail("there are %d, and the limit is %d; remove some", len(p.Alarms), maxAlarms)
		return
	}
	for i := range p.Alarms {
		a, at := &p.Alarms[i], c.index(i)
		sameName := func(other Alarm) bool { return other.Name == a.Name }
		if at.at("name").name(a.Name) && slices.ContainsFunc(p.Alarms[:i], sameName) {
			at.at("name").fail("there are two alarms named %q; rename one", a.Name)
		}
		for _, other := range earlier {
			if other.Output.Measurement == p.Output.Measurement && !p.tagsDiffer(&other) && slices.ContainsFunc(other.Alarms, sameName) {
				at.at("name").fail("pipeline %q writes an alarm of this name to the same measurement; rename one", other.Name)
			}
		}
		p.checkAlarm(at, a)
	}
}

func (p *Pipeline) checkAlarm(c checker, a *Alarm) {
	orDefault(c.at("severity"), &a.Severity, "warning")
	c.at("severity").name(a.Severity)
	orDefault(c.at("watch"), &a.Watch, WatchReadings)
	c.at("watch").oneOf(string(a.Watch), string(WatchReadings), string(WatchResults))
	for _, tag := range alarmTags {
		if slices.Contains(p.AlarmLabels(a), tag) {
			c.fail("its events have the tag %s, and so do the pipeline's labels; rename that label", tag)
		}
	}
	switch {
	case c.at("silent").set():
		checkSilence(c, a)
	case a.Raise == "":
		c.at("raise").fail(`a condition is needed; write one such as raise: "t > 8", or silent: 10m`)
	}
	checkLength(c.at("for"), a.For)
	checkLength(c.at("clear_for"), a.ClearFor)
	if a.Watch == WatchResults {
		p.checkWatchesResults(c.at("watch"))
	} else if p.merges() {
		c.at("watch").fail("this pipeline merges accumulators and sees no readings; write watch: results, or move the alarm to the one that does")
	}
	if !c.at("watch").failed() {
		p.checkAlarmCondition(c.at("raise"), a, a.Raise)
		p.checkAlarmCondition(c.at("clear"), a, a.Clear)
	}
}

func checkSilence(c checker, a *Alarm) {
	c.refuse("silent is the whole condition, and the device's next reading clears it", "raise", "for", "clear", "clear_for")
	if a.Watch == WatchResults {
		c.refuse("silence is a device's, not a window's", "watch")
	}
	if a.Silent < Duration(time.Second) {
		c.at("silent").fail("%v is too short to tell from a pause in the network; write 1s or more", a.Silent)
	}
	checkLength(c.at("silent"), a.Silent)
}

func (p *Pipeline) checkWatchesResults(c checker) {
	switch {
	case p.OnlyAlarms() || p.Window.Type == NoWindow:
		c.fail("with no window there are no results to watch; add a window such as {type: tumbling, size: 1m}, or remove watch")
	case p.Having != "" || p.Top != nil:
		c.fail("having and top leave results out, so the alarm might never clear; put it in a pipeline without them")
	}
}

func (p *Pipeline) checkAlarmCondition(c checker, a *Alarm, source string) {
	readsField := false
	for _, in := range inputsOf(c, source) {
		if !slices.Contains(p.AlarmLabels(a), in.Name) {
			readsField = true
			p.checkAlarmField(c, a, in.Name)
		}
		if a.Watch == WatchReadings {
			checkWord(c, in, p.Fields)
		}
	}
	if source != "" && !readsField {
		c.fail(`it reads no field, so it could never change; compare one, as in "t > 8"`)
	}
}

// checkAlarmField checks a name in a condition or a message. A reading's field need not be listed, so only a likely slip is refused.
func (p *Pipeline) checkAlarmField(c checker, a *Alarm, name string) {
	if slices.Contains(p.supplied(), name) && (a.Watch == WatchReadings || p.rowFollowsFrom(p.KeyLabels())) {
		return
	}
	if a.Watch == WatchResults {
		p.checkEmitted(c, name)
		return
	}
	var listed []string
	for _, f := range p.Fields {
		listed = append(listed, f.Name)
	}
	const otherwise = "If devices do send it, list it under fields with hidden: true"
	switch likely := likeliest(name, listed); {
	case slices.Contains(listed, name) || slices.Contains(p.supplied(), name):
	case p.computes(name) || slices.Contains(p.listedResults(), name) && !p.OnlyAlarms():
		c.fail("%s is a field of results, and this alarm watches readings; add watch: results", name)
	case likely != "" && !strings.ContainsAny(name, "0123456789") && max(len(name), len(likely))-min(len(name), len(likely)) < 2:
		c.fail("no field is named %q; did you mean %q? %s", name, likely, otherwise)
	}
}

// checkEmitted checks a name for a field of the pipeline's results, as they leave.
func (p *Pipeline) checkEmitted(c checker, name string) {
	// Where fields are not listed, any part of the name may be one.
	unlisted := p.namedFields()
	aggregates.Split(name, func(field, _ string, _ aggregates.Aggregate) { unlisted = append(unlisted, field) })
	var names []string
	for _, f := range p.resultFields(unlisted...) {
		before, after, isPattern := strings.Cut(strings.Replace(f.name, anyField, "*", 1), "*")
		matches := isPattern && strings.HasPrefix(name, before) && strings.HasSuffix(name, after)
		isState := f.aggregate == "time_in" && strings.HasPrefix(name, f.name+"_")
		if f.name == name || matches || isState {
			return
		}
		if !strings.Contains(f.name, anyField) {
			names = append(names, f.name)
		}
	}
	if len(p.Fields) == 0 {
		c.fail("no result has a field %q; write <field>_<aggregate>, with one of %s, or add to aggregates", name, strings.Join(p.Aggregates, ", "))
	} else {
		c.fail("no result has a field %q; %s", name, advise(name, names))
	}
}

// checkAlarmDelivery checks what alarms say and where they go, which needs the whole config.
func (cfg *Config) checkAlarmDelivery(c checker) {
	var upstreams []string
	for _, u := range cfg.Upstreams {
		upstreams = append(upstreams, u.Name)
	}
	for i := range cfg.Pipelines {
		p := &cfg.Pipelines[i]
		for k := range p.Alarms {
			a, at := &p.Alarms[k], c.at("pipelines").index(i).at("alarms").index(k)
			cfg.checkAlarmMessage(at.at("message"), p, a)
			for j, name := range a.Upstreams {
				if upstreams != nil && !slices.Contains(upstreams, name) {
					at.at("upstreams").index(j).fail("there is no upstream %q; %s", name, advise(name, upstreams))
				}
			}
		}
	}
	cfg.checkAlarmUpstreams(c)
}

func (cfg *Config) checkAlarmMessage(c checker, p *Pipeline, a *Alarm) {
	message := placeholders.Parse(a.Message)
	if slices.Contains(message.Names, "message") {
		c.fail("a message cannot hold itself; remove {message}")
	}
	labels := slices.Concat(p.AlarmLabels(a), cfg.tagNames(p))
	for _, name := range message.Fields(labels) {
		known := slices.Concat(labels, placeholders.Builtins, p.conditionFields(a))
		likely := likeliest(name, known)
		switch {
		case a.Silent > 0:
			c.fail("a silent device has no values, so {%s} would be empty; %s", name, advise(name, known))
		case slices.Contains(known, name) || slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Name == name }) && a.Watch == WatchReadings:
		case likely != "" && a.Watch == WatchReadings && len(name) > len("temp"):
			c.fail("{%s} is not known; did you mean {%s}? If it is a field, list it under fields", name, likely)
		default:
			p.checkAlarmField(c, a, name)
		}
	}
}
