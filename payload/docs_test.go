package payload_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"weir/configs"
	"weir/payload"
)

func TestEveryPresetHasARecipeAndTheExamplesLoad(t *testing.T) {
	page, err := os.ReadFile("../docs/devices.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, preset := range configs.Presets() {
		cfg, err := load("preset: " + preset.Name)
		if err != nil {
			t.Fatal(err)
		}
		if row := "| `" + preset.Name + "` | `" + cfg.Pipelines[0].Topic + "`"; !strings.Contains(string(page), row) {
			t.Errorf("no row starts with %s", row)
		}
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Error("the page has no examples")
	}
	for _, example := range examples {
		if _, err := configs.Parse("devices.yaml", example[1], configs.ForReplay); err != nil {
			t.Error(err)
		}
	}
}

func TestRecipesFromTheManual(t *testing.T) {
	check(t, everything, []row{
		{"no time", "preset: zigbee2mqtt, time: null", `zigbee2mqtt/d {"a":1}`, "d ~0s a=1"},
		{"no status topics", "preset: shelly-gen2, also: []", `d/status/switch:0 {"a":1}`, "unmatched"},
		{"every repeat", "preset: rtl_433, repeats: null", `rtl_433/g/events {"model":"m","a":1}`, "m,, ~0s a=1"},
		{"values as keys", `topic: "s/{device}", records: "{field}", values: value, time: {field: ts}`,
			`s/d {"speed":{"value":1,"ts":1741942801},"load":{"value":2,"ts":1741942801}}`, "d @1s speed=1 load=2"},
	})
	check(t, payload.Wanted{Numbers: []string{"t"}}, []row{
		{"a renamed property", "preset: aws-sitewise, fields: [{name: t, path: 3f-1}]",
			`$aws/sitewise/asset-models/m/assets/a/properties/3f-1 {"payload":{"values":[{"value":{"doubleValue":2}}]}}`, "a ~0s t=2"},
		{"pairs", `topic: "s/{device}", time: {field: "0"}, fields: [{name: t, path: "1"}]`, `s/d [[1741942801,5],[1741942802,6]]`, "d @1s t=5; d @2s t=6"},
	})
}
