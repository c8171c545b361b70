package pipeline_test

import (
	"bytes"
	"os"
	"testing"

	"weir/configs"
	"weir/internal/testing/conformance"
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
				b := newBench(t, configs.Job{Pipelines: config.Pipelines, Limits: config.Limits, History: config.History}, storage)
				for line := range bytes.Lines(input) {
					b.send(line)
				}
				b.graph.Finish()
				var output []byte
				for i := range b.results {
					output = append(bytes.TrimSpace(results.AppendJSON(output, &b.results[i])), '\n')
				}
				must(t, c.Compare(output))
			})
		}
	}
}
