package discover

import (
	"slices"
	"strings"

	"weir/configs"
	"weir/stream"
)

const meterAggregates = "aggregates: [increase, last, count]"

// findMeters takes the fields that the preset knows as meters. Of others that may be, it only speaks.
func (p *Pipeline) findMeters(messages []message) {
	if p.config.Preset != "" {
		p.Meters = slices.DeleteFunc(slices.Clone(p.Fields), func(field string) bool { return !configs.IsPresetMeter(p.config.Preset, field) })
		return
	}
	if rising := p.risingTotals(messages); rising != nil {
		p.Keys = append(p.Keys, "# If "+summarize(rising, 3)+" is a meter's running total, its mean says little: list it under fields with aggregates: [increase].")
	}
}

// risingTotals returns the fields that are named as totals are, and that never fall.
func (p *Pipeline) risingTotals(messages []message) (totals []string) {
	last, falls := map[slot]float64{}, map[string]bool{}
	p.decode(messages, nil, func(r *stream.Reading) {
		for _, f := range r.Fields {
			series := slot{device: string(r.Device), field: f.Name}
			falls[f.Name] = falls[f.Name] || f.Value.Float() < last[series]
			last[series] = f.Value.Float()
		}
	})
	for _, field := range p.Fields {
		isTotal := func(word string) bool { return strings.Contains(normalize(field), word) }
		if !falls[field] && slices.ContainsFunc([]string{"kwh", "total", "energy", "counter"}, isTotal) {
			totals = append(totals, field)
		}
	}
	return totals
}

// withMeters gives the meters a pipeline of their own. Were they listed in the first, it would lose the fields that were not heard.
func (p Pipeline) withMeters() string {
	source := slices.DeleteFunc(slices.Clone(p.Keys), func(key string) bool { return strings.HasPrefix(key, "#") })
	meters := append(source, "fields: "+quoteList(p.Meters)+"  # running totals: add any that were not heard", meterAggregates)
	skip := "skip: " + quoteList(slices.Concat(p.config.Skip, p.Meters)) + "  # the next pipeline takes the meters"
	return item(p.Name, append(slices.Clone(p.Keys), skip)) + item(p.Name+"_meters", meters)
}
