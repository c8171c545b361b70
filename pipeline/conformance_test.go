package pipeline

import (
	"bytes"
	"os"
	"testing"

	"weir/configs"
	"weir/internal/testing/conformance"
	"weir/payload"
	"weir/results"
)

func TestConformance(t *testing.T) {
	for _, c := range conformance.Cases(t) {
		for _, storage := range []storage{inMemory, restarting, evicting} {
			t.Run(c.Name+"/"+storage.String(), func(t *testing.T) {
				config, err := configs.Load(c.Config, configs.ForReplay)
				must(t, err)
				input, err := os.ReadFile(c.Input)
				must(t, err)
				decoder, err := payload.NewDecoder(config.Pipelines[0].DecoderSpec(config.Limits, payload.Wanted{All: true}))
				must(t, err)
				b := newBench(t, Settings{Pipelines: config.Pipelines, Limits: config.Limits}, storage)
				for line := range bytes.Lines(input) {
					topic, body, _ := bytes.Cut(line, []byte(" "))
					decoder.Decode(topic, body, 0, b.add)
				}
				b.core.Finish()
				var output []byte
				for i := range b.results {
					output = append(bytes.TrimSpace(results.AppendJSON(output, &b.results[i])), '\n')
				}
				must(t, c.Compare(output))
			})
		}
	}
}
