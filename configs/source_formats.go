package configs

import (
	"cmp"
	"slices"

	"weir/mqtt/topics"
	"weir/payload"
	"weir/payload/cbor"
	"weir/payload/csv"
	"weir/payload/jsonformat"
	"weir/payload/line"
	"weir/payload/senml"
	"weir/payload/sparkplug"
	"weir/payload/value"
)

// sourceFormat is all that configs knows of one value of format.
type sourceFormat struct {
	name     string
	new      func() payload.Format
	hasPaths bool // its messages are records in which paths can be followed
	nests    bool // and those hold objects and arrays
	typing   payload.Typing

	labels func(s *Source) []string              // those that the format itself provides, if any
	adjust func(s *Source, spec *payload.Source) // for its own settings and defaults, if any
}

var sourceFormats = []sourceFormat{
	{name: FormatJSON, new: jsonformat.New, hasPaths: true, nests: true},
	{name: FormatValue, new: value.New, typing: payload.Untyped},
	{name: FormatLine, new: line.New, typing: payload.Typed, hasPaths: true, labels: lineLabels, adjust: adjustLine},
	{name: FormatCSV, typing: payload.Untyped, hasPaths: true, adjust: adjustCSV},
	{name: FormatCBOR, new: cbor.New, typing: payload.Typed, hasPaths: true, nests: true},
	{name: FormatSenML, new: senml.New, labels: senmlLabels, adjust: adjustSenML},
	{name: FormatSparkplug, typing: payload.Typed, labels: sparkplugLabels, adjust: adjustSparkplug},
	{name: FormatAccumulators}, // another weir's results, which need no decoder
}

func sourceFormatNames() []string {
	var names []string
	for _, f := range sourceFormats {
		names = append(names, f.name)
	}
	return names
}

// format describes the source's format. One that does not exist can do nothing.
func (s *Source) format() sourceFormat {
	name := cmp.Or(s.Format, FormatJSON)
	if i := slices.IndexFunc(sourceFormats, func(f sourceFormat) bool { return f.name == name }); i >= 0 {
		return sourceFormats[i]
	}
	return sourceFormat{name: name}
}

// FormatLabels names the labels that the format itself provides.
func (s *Source) FormatLabels() []string {
	if labels := s.format().labels; labels != nil {
		return labels(s)
	}
	return nil
}

// lineLabels keeps series apart, unless something else tells devices apart, and their tags are not kept.
func lineLabels(s *Source) []string {
	listsLabels := slices.ContainsFunc(s.Labels, func(l Label) bool { return l.Name != FieldLabel })
	if (listsLabels || namesDevice(topicLabels(s.Topic))) && !s.keepsTypes() {
		return nil
	}
	return []string{seriesLabel}
}

func adjustLine(s *Source, spec *payload.Source) {
	if s.keepsTypes() {
		spec.Encoding.New, spec.FieldsApart = line.NewSorted, true
	}
	spec.Time.Field = cmp.Or(spec.Time.Field, line.TimePath)
	spec.Values = line.FieldsPath + "|." // a bare row is its own fields
}

func adjustCSV(s *Source, spec *payload.Source) {
	settings := *cmp.Or(s.CSV, &CSV{})
	separator := cmp.Or(settings.Separator, ",")[0]
	spec.Encoding.New = func() payload.Format { return csv.New(settings.Columns, separator) }
	spec.DecimalComma = spec.DecimalComma || separator != ',' && s.Decimal == ""
}

func senmlLabels(s *Source) []string {
	if slices.Contains(topicLabels(s.Topic), "device") {
		return []string{"base_name"}
	}
	return []string{"device"}
}

// adjustSenML reads a row with no topic as a pack too.
func adjustSenML(_ *Source, spec *payload.Source) { spec.Bare = spec.Encoding }

func sparkplugLabels(*Source) []string { return []string{"group", "node", "device"} }

func adjustSparkplug(s *Source, spec *payload.Source) {
	pattern, _ := topics.Parse(s.Topic) // checkSource reports a bad one
	settings := sparkplug.Settings{
		AsksRebirth: s.Rebirth == nil || *s.Rebirth,
		HearsAll:    sparkplug.CoversWholeNodes(pattern.Filter()) && len(s.Exclude) == 0,
	}
	spec.Encoding.New = func() payload.Format { return sparkplug.New(settings) }
}
