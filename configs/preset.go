package configs

import (
	"embed"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

//go:embed presets/*.yaml
var presets embed.FS

// presetYAML returns the pipeline keys that a preset stands for.
func presetYAML(name string) ([]byte, bool) {
	text, err := presets.ReadFile("presets/" + name + ".yaml")
	return text, err == nil
}

// presetNames lists the presets in name order.
func presetNames() []string {
	entries, _ := presets.ReadDir("presets") // embedded, so it cannot fail
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Preset is a known device family.
type Preset struct {
	Name    string
	Summary string // the first line of its file
	YAML    string // the pipeline keys that it stands for
}

// Presets lists the presets in name order.
func Presets() []Preset {
	var all []Preset
	for _, name := range presetNames() {
		preset, _ := FindPreset(name)
		all = append(all, preset)
	}
	return all
}

// FindPreset returns one preset, or an error that names the likely one.
func FindPreset(name string) (Preset, error) {
	text, ok := presetYAML(name)
	if !ok {
		return Preset{}, fmt.Errorf("there is no preset %q; %s", name, advise(name, presetNames()))
	}
	summary, _, _ := strings.Cut(string(text), "\n")
	return Preset{name, strings.TrimPrefix(summary, "# "), string(text)}, nil
}

// PresetMeters names the fields that a preset knows to be running totals, for which increase is the aggregate
// to take. In a name, * is any text. They stand in a comment in the preset's file, as they are no setting.
func PresetMeters(name string) []string {
	text, _ := presetYAML(name)
	_, rest, _ := strings.Cut(string(text), "\n# Meters:")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

// IsPresetMeter reports whether a field is among the PresetMeters.
func IsPresetMeter(preset, field string) bool {
	return slices.ContainsFunc(PresetMeters(preset), func(glob string) bool {
		matches, _ := path.Match(glob, field) // the globs are the presets' own, and sound
		return matches
	})
}

// dropPresetAlso makes a pipeline's own topic replace all of its preset's topics. Otherwise one
// that is narrowed to a few devices would go on reading all of them through also.
func (p *Pipeline) dropPresetAlso() {
	text, _ := presetYAML(p.Preset)
	isOwn := func(s Source) bool { return !strings.Contains(string(text), "topic: "+strconv.Quote(s.Topic)) }
	if isOwn(p.Source) && !slices.ContainsFunc(p.Also, isOwn) && p.Preset != "" {
		p.Also = nil
	}
}

// keepOwnDedup spells out what a pipeline's own dedup: {} means, which a preset's unchanged would otherwise take the place of.
func (c checker) keepOwnDedup() {
	own := c.at("dedup").node
	if own == nil || own.shape != mapping || len(own.children) > 0 {
		return
	}
	var usual Dedup
	usual.check(c.at("dedup"))
	own.put("keep", own.line, &node{shape: scalar, text: strconv.Itoa(usual.Keep), file: own.file})
}
