package configs

import (
	"embed"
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
