package configs

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"weir/mqtt/topics"
	"weir/payload"
	"weir/payload/clock"
)

// checkSource fills in the defaults of the keys that say how messages become readings, and applies their rules.
func (p *Pipeline) checkSource(c checker) {
	if p.From != "" {
		c.refuse("a pipeline with from reads another's results, not messages",
			"topic", "topic_label", "exclude", "preset", "format", "types", "decimal", "time", "records", "labels", "values", "skip", "quality", "samples", "csv", "rebirth",
			"item_names", "origin", "repeats", "also")
		return
	}
	p.dropPresetAlso()
	p.checkShape(c)
	p.checkTopicLabel(c.at("topic_label"))
	for i := range p.Also {
		p.checkAlso(c.at("also").index(i), &p.Also[i])
	}
	for _, label := range p.ownLabels() {
		if slices.Contains(p.KeyLabels(), label) {
			c.at("topic").name(label)
		}
	}
	for i, label := range p.Key {
		at := c.at("key").index(i)
		at.name(label)
		switch known := slices.Concat(p.ownLabels(), p.lookupLabels()); {
		case slices.Index(p.Key, label) < i:
			at.fail("%q is listed twice; remove one", label)
		case slices.Contains(known, label) || slices.Contains(topicLabels(p.Topic), label):
		case !p.format().hasPaths && p.Format != FormatAccumulators:
			at.fail("%q is no label, and format %s has no paths to take one from; %s", label, p.Format, advise(label, known))
		default:
			checkPath(at, label)
		}
	}
}

func (s *Source) checkTopicLabel(c checker) {
	others := *s
	others.TopicLabel = ""
	switch {
	case s.TopicLabel == "" || !c.name(s.TopicLabel):
	case s.Format == FormatAccumulators:
		c.fail("format accumulators has no use for this; put a {label} in the topic")
	case s.TopicLabel == FieldLabel || slices.Contains(others.ownLabels(), s.TopicLabel):
		c.fail("another label is called %q; rename one", s.TopicLabel)
	}
}

func (p *Pipeline) checkAlso(c checker, s *Source) {
	c.refuse("this belongs to the whole pipeline", "key", "preset", "also", "topic_label", "rebirth", "repeats", "types")
	s.TopicLabel, s.Rebirth, s.Types = p.TopicLabel, p.Rebirth, p.Types
	s.checkShape(c)
	if s.Format == FormatAccumulators || p.Format == FormatAccumulators {
		c.fail("accumulators come on one topic; remove also")
	}
	fixed := func(s *Source) []string {
		return slices.Sorted(slices.Values(without(s.ownLabels(), p.changingLabels())))
	}
	if mine, theirs := fixed(s), fixed(&p.Source); !slices.Equal(mine, theirs) {
		c.at("topic").fail("its labels, %v, are not the pipeline's, %v; give both the same", mine, theirs)
	}
}

func (s *Source) checkShape(c checker) {
	if !c.at("topic").set() {
		c.at("topic").fail(`a source is needed; write a topic such as "sensors/{device}/env", or name an earlier pipeline in from`)
	} else if _, err := topics.Parse(s.Topic); err != nil {
		c.at("topic").fail("%v", err)
	} else if _, err := topics.Parse(s.NamedTopic()); err != nil {
		c.at("topic").fail("a label is called topic_<level>, which is the name of that level's wildcard; rename it")
	}
	for i, pattern := range s.Exclude {
		checkExclusion(c.at("exclude").index(i), pattern)
	}
	s.Format = cmp.Or(s.Format, FormatJSON)
	if c.at("format").oneOf(s.Format, sourceFormatNames()...) {
		s.refuseOtherFormats(c)
	}
	if s.Decimal != "" {
		c.at("decimal").oneOf(s.Decimal, "point", "comma")
	}
	keysAreTimes := strings.Contains(s.Records, payload.TimeStep)
	s.Time.check(c.at("time"), s.Format == FormatLine || keysAreTimes)
	checkPath(c.at("records"), s.Records)
	checkPath(c.at("values"), s.Values)
	for i, l := range s.Labels {
		at := c.at("labels").index(i)
		l.check(at)
		if slices.ContainsFunc(s.Labels[:i], func(other Label) bool { return other.Name == l.Name }) {
			at.at("name").fail("another label is called %q; rename one", l.Name)
		}
	}
	s.checkSignals(c)
	if s.Quality != nil {
		s.Quality.check(c.at("quality"))
	}
	if s.Samples != nil {
		s.Samples.check(c.at("samples"))
	}
	if s.CSV != nil {
		s.CSV.check(c.at("csv"))
	}
}

func (s *Source) refuseOtherFormats(c checker) {
	why := "format " + s.Format + " has no use for this"
	if s.Format != FormatCSV {
		c.refuse(why, "csv")
	}
	if s.Format != FormatSparkplug {
		c.refuse(why, "rebirth")
	}
	if !s.format().nests {
		c.refuse(why, "records", "values", "samples", "item_names")
	}
	if !s.format().hasPaths {
		c.refuse(why, "labels", "quality")
		c.at("time").refuse(why, "field", "nanos", "unit", "layout")
	}
}

func checkExclusion(c checker, pattern string) {
	if pattern == "" {
		c.fail(`the pattern is empty; write it in quotes, such as "#/availability"`)
	}
	for level := range strings.SplitSeq(pattern, "/") {
		if level != "+" && level != "#" && strings.ContainsAny(level, "+#{}") {
			c.fail("in %q, + and # must fill their whole level, and there are no labels; use * for part of a level", level)
		}
	}
}

func checkPath(c checker, path string) {
	for choice := range strings.SplitSeq(path, "|") {
		switch choice = strings.TrimSpace(choice); {
		case choice == "" && path != "":
			c.fail("one side of a | is empty; write two paths, such as \"ts|time\"")
		case strings.HasPrefix(choice, "$."), strings.Contains(choice, "[*]"), strings.Contains(choice, "[0]."):
			c.fail("%q looks like JSONPath; join keys and indexes with dots, such as \"sensors.0.value\"", choice)
		}
	}
}

func (t *Time) check(c checker, needsNoField bool) {
	if t.Field == "" && !needsNoField && (t.Unit != "" || t.Layout != "" || t.Nanos != "") {
		c.at("field").fail("without it the arrival time is used; name the field that holds the time")
	}
	checkPath(c.at("field"), t.Field)
	checkPath(c.at("nanos"), t.Nanos)
	checkTimeUnit(c.at("unit"), &t.Unit)
	if _, err := clock.GoLayout(t.Layout); err != nil {
		c.at("layout").fail("%v", err)
	} else if t.Layout != "" {
		c.refuse("a layout is for dates, and a unit for numbers", "unit")
	}
	if _, err := clock.LoadZone(t.Zone); err != nil {
		c.at("zone").zone(t.Zone)
	}
}

func checkTimeUnit(c checker, unit *string) {
	if *unit == "µs" || *unit == "μs" { // the micro sign and the Greek letter
		*unit = "us"
	}
	if *unit != "" {
		c.oneOf(*unit, "s", "ms", "us", "ns")
	}
}

func (l Label) check(c checker) {
	if l.Name == "" {
		c.at("name").fail("a label needs a name; write {name: device, path: id}")
	}
	c.at("name").name(l.Name)
	checkPath(c.at("path"), l.Path)
	switch {
	case l.Split == "":
		c.refuse("there are no parts without split", "first", "last")
	case l.First < 0 || l.Last < 0 || l.Last > 0 && l.Last < l.First:
		c.at("last").fail("no part lies between first and last; count parts from 1, and leave last out to take the rest")
	}
}

func (q *Quality) check(c checker) {
	if q.Path == "" {
		c.at("path").fail(`a path is needed; write {path: quality, good: ["GOOD"]}`)
	}
	checkPath(c.at("path"), q.Path)
	if len(q.Good) == 0 && q.Below == nil {
		c.at("good").fail(`no quality would be good; list the good ones, such as ["GOOD", "192"], or set below`)
	}
}

func (s *Samples) check(c checker) {
	ways := slices.DeleteFunc([]string{"interval", "interval_from", "rate", "rate_from"}, func(key string) bool { return !c.at(key).set() })
	switch {
	case len(ways) != 1:
		c.fail("the spacing of the samples must be given once; set one of interval, interval_from, rate and rate_from")
	case ways[0] == "interval":
		positive(c.at("interval"), &s.Interval, 0)
	case ways[0] == "rate" && !(s.Rate > 0 && !math.IsInf(s.Rate, 0)):
		c.at("rate").fail("this must be more than zero; write the samples a second")
	case ways[0] == "interval_from" && s.Unit == "":
		c.at("unit").fail("the interval's unit cannot be guessed; write s, ms, us or ns")
	}
	if s.IntervalFrom == "" {
		c.refuse("only interval_from needs a unit", "unit")
	}
	checkPath(c.at("interval_from"), s.IntervalFrom)
	checkPath(c.at("rate_from"), s.RateFrom)
	checkTimeUnit(c.at("unit"), &s.Unit)
	s.TimeOf = cmp.Or(s.TimeOf, "first")
	c.at("time_of").oneOf(s.TimeOf, "first", "last")
}

func (v *CSV) check(c checker) {
	v.Separator = cmp.Or(v.Separator, ",")
	if v.Separator == `\t` {
		v.Separator = "\t"
	}
	if len(v.Separator) != 1 || strings.ContainsAny(v.Separator, "\"\r\n.-0123456789") {
		c.at("separator").fail(`%q cannot separate cells; use one character, such as ",", ";", "|" or "\t"`, v.Separator)
	}
	for i, column := range v.Columns {
		if column == "" || slices.Index(v.Columns, column) < i {
			c.at("columns").index(i).fail("each column needs a name of its own; name it, and list it under skip if it is not wanted")
		}
	}
}
