package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The inputs were made after the kinds of fault that users of other tools have reported. The values are model-labelled.
func TestMetersAndStatesThatMisreport(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ input, field, want string }{ // want is by window
		{"counter-clock-steps-back", "kwh_increase", "0.3"},
		{"counter-glitch-zero", "kwh_increase", "0.7"},
		{"counter-silent-8-days", "n_increase", "0 10 80 10"},
		{"counter-steps-back", "energy_increase", "0.2"},
		{"counter-wrap", "n_increase", "1100"},
		{"net-meter-difference", "net_kwh_difference", "-3"},
		{"integral-through-unavailable", "w_integral", "108000"},
		{"state-after-sparkplug-death", "run_min_integral", "10"},
		{"state-beside-other-fields", "run_min_integral", "60 60 40"},
	} {
		dir := filepath.Join("testdata", "faults", tc.input)
		out, _ := weir(t, 0, "", "replay", "--config", filepath.Join(dir, "weir.yaml"), "--output", "json", filepath.Join(dir, "in.txt"))
		windows := map[string]float64{}
		for line := range strings.Lines(out) {
			var result struct {
				Start  string
				Fields map[string]float64
			}
			if err := json.Unmarshal([]byte(line), &result); err != nil {
				t.Fatal(err)
			}
			windows[result.Start] = result.Fields[tc.field]
		}
		var got []string
		for _, start := range slices.Sorted(maps.Keys(windows)) {
			got = append(got, fmt.Sprintf("%.6g", windows[start]))
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s: %s is %v, not %s\n%s", tc.input, tc.field, got, tc.want, out)
		}
	}
}
