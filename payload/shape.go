package payload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weir/mqtt/topics"
)

// shape is one Source, compiled.
type shape struct {
	format     string
	read       func(*Decoder, []byte)
	pattern    topics.Pattern
	named      topics.Pattern // with a label for each wildcard
	endsInHash bool
	topicSlots []int
	wholeSlot  int // of the label that holds the whole topic, or -1
	exclude    []exclusion

	formatSlots []int
	labels      []label // from the payload
	bareLabels  []label // the same, and the topic's
	records     [][]recordStep
	values      path
	renames     []rename
	time, nanos path
	timeName    string
	clock       clock
	quality     *quality
	samples     *samples
	columns     []string
	separator   string
	names       nameTable
	outlined    bool // see outline
}

// recordStep is one step of the records path: a key, or every key.
type recordStep struct {
	key   string
	every bool
	slot  int
}

// rename is a field that has a path.
type rename struct {
	name string
	path path
}

func (d *Decoder) newShape(spec *Spec, source *Source) (*shape, error) {
	s := &shape{format: cmp.Or(source.Format, "json")}
	if s.read = readerOf(s.format); s.read == nil {
		return nil, fmt.Errorf("%w: %s", errNoDecoder, s.format)
	}
	if err := d.compileTopic(s, source); err != nil {
		return nil, err
	}
	times, values := source.Time, source.Values
	if s.format == "line" {
		times.Field, values = cmp.Or(times.Field, lineTime), lineFields+"|."
	}
	var err error
	if s.clock, err = newClock(times); err != nil {
		return nil, err
	}
	s.time, s.nanos, s.timeName = parsePath(times.Field), parsePath(times.Nanos), times.Field
	s.values = parsePath(values)
	s.records = d.compileRecords(source.Records)
	s.quality, s.samples = newQuality(source.Quality), newSamples(source.Samples)
	s.columns, s.separator = source.Columns, cmp.Or(source.Separator, ",")
	for _, name := range source.FormatLabels {
		s.formatSlots = append(s.formatSlots, d.slot(name))
	}
	d.compileLabels(s, source, spec.Key)
	s.renames = compileRenames(spec.Paths, spec.Wanted, d.labelNames)
	s.names = nameTable{wanted: spec.Wanted, renames: s.renames, skip: source.Skip, labels: d.labelNames}
	if source.Quality != nil && values == "" {
		s.names.skip = append(slices.Clone(source.Skip), parsePath(source.Quality.Path).flatNames()...)
	}
	s.outlined = s.allowsOutline(d.fieldSlot)
	return s, nil
}

// compileRenames finds the fields that have paths. A name with dots in it is its own path.
func compileRenames(paths []FieldPath, wanted Wanted, labels []string) []rename {
	var renames []rename
	for _, f := range paths {
		if f.Path != "" {
			renames = append(renames, rename{f.Name, parsePath(f.Path)})
		}
	}
	for _, name := range slices.Concat(wanted.Numbers, wanted.Texts) {
		if strings.Contains(name, ".") && !slices.Contains(labels, name) && !slices.ContainsFunc(renames, func(r rename) bool { return r.name == name }) {
			renames = append(renames, rename{name, parsePath(name)})
		}
	}
	return renames
}

func readerOf(format string) func(*Decoder, []byte) {
	switch format {
	case "json":
		return (*Decoder).readJSON
	case "value":
		return (*Decoder).readValue
	case "cbor":
		return (*Decoder).readCBOR
	case "line":
		return (*Decoder).readLines
	case "csv":
		return (*Decoder).readCSV
	case "senml":
		return (*Decoder).readSenML
	case "sparkplug":
		return (*Decoder).readSparkplug
	}
	return nil
}

func (d *Decoder) compileTopic(s *shape, source *Source) (err error) {
	if s.pattern, err = topics.Parse(source.Topic); err != nil {
		return err
	}
	if s.named, err = topics.Parse(source.NamedTopic); err != nil {
		return err
	}
	s.wholeSlot = d.slot(source.TopicLabel)
	s.endsInHash = strings.HasSuffix(source.Topic, "#")
	for _, name := range s.named.Labels() {
		s.topicSlots = append(s.topicSlots, d.slot(name))
	}
	for _, pattern := range source.Exclude {
		s.exclude = append(s.exclude, newExclusion(pattern))
	}
	return nil
}

func (d *Decoder) compileRecords(text string) [][]recordStep {
	var choices [][]recordStep
	for _, choice := range parsePath(text) {
		var steps []recordStep
		for _, key := range choice.keys {
			step := recordStep{key: key, every: key == "*", slot: -1}
			if name, ok := RecordLabel(key); ok {
				step.every, step.slot = true, d.slot(name)
			}
			steps = append(steps, step)
		}
		choices = append(choices, steps)
	}
	return choices
}

// compileLabels finds the labels that come from the payload: those listed, and
// those of the key that nothing else provides.
func (d *Decoder) compileLabels(s *shape, source *Source, key []string) {
	provided := slices.Clone(s.formatSlots)
	for _, steps := range s.records {
		for _, step := range steps {
			provided = append(provided, step.slot)
		}
	}
	for _, l := range source.Labels {
		s.labels = append(s.labels, d.newLabel(l))
		provided = append(provided, d.slot(l.Name))
	}
	for _, name := range key {
		if slot := d.slot(name); !slices.Contains(provided, slot) && !slices.Contains(s.topicSlots, slot) && slot != s.wholeSlot {
			s.labels = append(s.labels, d.newLabel(Label{Name: name}))
		}
	}
	s.bareLabels = slices.Clone(s.labels)
	for _, name := range slices.Concat(s.pattern.Labels(), source.FormatLabels, []string{source.TopicLabel}) {
		if name != "" && !slices.Contains(provided[len(s.formatSlots):], d.slot(name)) {
			optional := !slices.Contains(key, name)
			s.bareLabels = append(s.bareLabels, d.newLabel(Label{Name: name, Optional: optional}))
		}
	}
}
