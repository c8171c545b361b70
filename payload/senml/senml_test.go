package senml_test

import (
	"math"
	"slices"
	"testing"

	"weir/configs"
	"weir/payload"
	"weir/stream"
)

// FuzzPack checks that any pack gives sound readings, and the same ones after a restart.
func FuzzPack(f *testing.F) {
	f.Add(`[{"bn":"urn:dev:ow:1:","bt":1741942800,"bu":"A","bv":1,"n":"a/b","v":1},{"n":"a_b","t":-1,"s":2},{"n":"a/b","u":"V","vs":"unknown"}]`)
	f.Add("\x81\xa3\x21\x62d:\x00\x61t\x02\xf9\x3e\x00")
	cfg, err := configs.Parse("test.yaml", []byte("pipelines: [{name: p, preset: senml, window: {type: none}}]"), configs.ForReplay)
	if err != nil {
		f.Fatal(err)
	}
	spec := cfg.Pipelines[0].DecoderSpec(cfg.Limits, payload.Wanted{All: true, Ends: true})
	f.Fuzz(func(t *testing.T, pack string) {
		var state []byte
		var runs [3][]stream.Field
		for i := range runs {
			d, err := payload.NewDecoder(spec)
			if err != nil || d.Restore(state) != nil {
				t.Fatalf("no decoder for the state %x: %v", state, err)
			}
			outcome := d.Decode([]byte("senml/a"), []byte(pack), 1741942800e9, func(r *stream.Reading) {
				for place, field := range r.Fields {
					isFinite := !field.Value.IsNumber() || math.Abs(field.Value.Float()) <= math.MaxFloat64
					if field.Name == "" || r.Index(field.Name) != place || !isFinite {
						t.Errorf("a bad field among %v", r.Fields)
					}
				}
				runs[i] = append(runs[i], r.Fields...)
			})
			if outcome.Verdict == payload.Refused && (outcome.Reason == nil || len(runs[i]) > 0) {
				t.Errorf("%+v with the fields %v", outcome, runs[i])
			}
			state = d.AppendState(nil)
		}
		if !slices.Equal(runs[0], runs[1]) || !slices.Equal(runs[0], runs[2]) {
			t.Errorf("restarts changed the fields: %v", runs)
		}
	})
}
