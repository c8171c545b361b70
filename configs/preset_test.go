package configs

import (
	"reflect"
	"strings"
	"testing"
)

func TestPresetsKnowTheirMeters(t *testing.T) {
	for _, tc := range []struct{ preset, meters, others string }{
		{"tasmota", "ENERGY_Total ENERGY_Total_1 ENERGY_Today COUNTER_C1 SML_Total_in", "ENERGY_Power ENERGY_Yesterday ENERGY_Period"},
		{"zigbee2mqtt", "energy energy_l2 produced_energy", "power energy_flow_a"},
		{"shelly-gen1", "relay_0_energy emeter_1_total emeter_1_total_returned", "relay_0_power emeter_1_energy"}, // the last is of one minute
		{"shelly-gen2", "switch:0_aenergy_total pm1:0_ret_aenergy_total emdata:0_a_total_act_energy", "switch:0_aenergy_by_minute_0 em:0_total_act_power"},
		{"rtl_433", "rain_mm rain_in", "rain_rate_mm_h temperature_C"},
		{"victron", "Ac_Energy_Forward Yield_User", "Yield_Power"},
		{"kepware", "", "energy"},
	} {
		for field := range strings.FieldsSeq(tc.meters + " " + tc.others) {
			want := strings.Contains(" "+tc.meters+" ", " "+field+" ")
			if got := IsPresetMeter(tc.preset, field); got != want {
				t.Errorf("%s: %s is a meter: %v, want %v", tc.preset, field, got, want)
			}
		}
	}
}

func TestAPipelinesOwnDedupOverridesItsPresets(t *testing.T) {
	for own, want := range map[string]*Dedup{
		"":                                   {Unchanged: true},
		"dedup: null":                        nil,
		"dedup: {}":                          {Keep: 64, Unchanged: true},
		"dedup: {sequence: seq}":             {Sequence: "seq", Keep: 64, Unchanged: true},
		"dedup: {unchanged: false, keep: 8}": {Keep: 8},
	} {
		for _, preset := range []string{"opcua-json", "azure-array", "sparkplug-b", "zigbee2mqtt"} {
			cfg, err := Parse("weir.yaml", []byte("pipelines: [{name: p, window: {type: none}, preset: "+preset+", "+own+"}]"), ForReplay)
			if err != nil {
				t.Fatal(err)
			}
			if got := cfg.Pipelines[0].Dedup; !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %q: got %+v, want %+v", preset, own, got, want)
			}
		}
	}
}
