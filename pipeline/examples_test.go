package pipeline_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/configs"
	"weir/results"
)

// Each example ends with its messages, after "#> ", and the lines that they give, after "#< ".
func TestExamples(t *testing.T) {
	paths, _ := filepath.Glob("../configs/examples/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no example found")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			must(t, err)
			config, err := configs.Parse(path, text, configs.ForReplay)
			must(t, err)
			b := newBench(t, configs.Job{Pipelines: config.Pipelines, Limits: config.Limits, History: config.History}, restarting)
			var got, want strings.Builder
			for line := range bytes.Lines(text) {
				if message, ok := bytes.CutPrefix(line, []byte("#> ")); ok {
					b.send(message)
				} else if result, ok := bytes.CutPrefix(line, []byte("#< ")); ok {
					want.Write(result)
				}
			}
			b.graph.Finish()
			printer, err := results.NewPrinter(&got, "line")
			must(t, err)
			for i := range b.results {
				must(t, printer.Print(&b.results[i]))
			}
			must(t, printer.Flush())
			if got.String() != want.String() || want.Len() == 0 {
				t.Errorf("got:\n%swant:\n%s", &got, &want)
			}
		})
	}
}
