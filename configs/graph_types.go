package configs

import (
	"slices"

	"weir/payload"
	"weir/relabel"
	"weir/stream"
)

// maxForwardedText is the most that InfluxDB stores in a field.
const maxForwardedText = 64<<10 - 1

// seriesLabel holds a line's measurement and tags.
const seriesLabel = "series"

// measurementOfLine is the output.measurement that gives each line its own.
const measurementOfLine = "{" + payload.MeasurementLabel + "}"

// wantedTypes says what the decoder is to make of each field. Pipelines of floats alone have the same, and can share one.
func (p *Pipeline) wantedTypes() payload.Types {
	if !p.keepsTypes() && !slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Type.OrFloat() != stream.KindFloat }) {
		return payload.Types{}
	}
	types := payload.Types{Keep: p.keepsTypes(), MaxText: stream.MaxText}
	if p.Window.Type == NoWindow {
		types.MaxText = maxForwardedText
	}
	if types.Keep {
		types.KeptBy = relabel.Placeholders(p.Output.Measurement)
	}
	var globs []payload.Declaration
	for _, f := range p.Fields {
		switch {
		case f.IsGlob():
			globs = append(globs, payload.Declaration{Name: f.Name, Kind: p.kindOf(f.Name)})
		case f.Expr == "":
			types.Declared = append(types.Declared, payload.Declaration{Name: f.Name, Kind: p.kindOf(f.Name)})
		default: // its type is its expression's, which may read a value of the same name
			types.Declared = append(types.Declared, payload.Declaration{Name: f.Name, Kind: stream.KindFloat})
		}
	}
	types.Declared = append(types.Declared, globs...)
	return types
}

// passesLines reports whether the pipeline's results are the very lines that it reads.
func (p *Pipeline) passesLines() bool {
	return p.Format == FormatLine && p.keepsTypes() && p.Window.Type == NoWindow && slices.Contains(p.KeyLabels(), seriesLabel)
}

// keepsTags reports whether the label series is written as the tags that it holds.
func (p *part) keepsTags() bool {
	if p.below != nil {
		return p.below.keepsTags()
	}
	return p.keepsTypes() && (p.Format == FormatLine || p.isHub())
}

// relabeller is nil unless results leave with other labels or another measurement than their operator gives them.
func (p *part) relabeller() *relabel.Relabeller {
	rules := relabel.Rules{Measurement: p.Output.Measurement}
	if slices.Contains(p.KeyLabels(), seriesLabel) {
		rules.Series, rules.KeepsTags = seriesLabel, p.keepsTags()
	}
	return relabel.New(rules)
}

func (p *Pipeline) checkMeasurement(c checker) {
	if p.passesLines() && !p.OnlyAlarms() {
		orDefault(c, &p.Output.Measurement, measurementOfLine)
	} else {
		orDefault(c, &p.Output.Measurement, p.Name)
	}
	if !c.set() || !c.name(p.Output.Measurement) {
		return
	}
	known := p.ResultLabels()
	for _, name := range relabel.Placeholders(p.Output.Measurement) {
		switch {
		case name == payload.MeasurementLabel && !slices.Contains(known, seriesLabel):
			c.fail("%s is a line's, which only the label %s holds; set format: line and types: keep, and leave %[2]s in any key", measurementOfLine, seriesLabel)
		case name != payload.MeasurementLabel && !slices.Contains(known, name):
			c.fail("results have no label %q; %s", name, advise(name, known))
		}
	}
}
