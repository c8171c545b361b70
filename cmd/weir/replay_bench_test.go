//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkReplay times each kind of recording, and each output, at 10,000 readings a second from 1,000 devices or from a fleet.
func BenchmarkReplay(b *testing.B) {
	const readings = 300_000
	const flat = `{"ts":%[2]d,"temperature":%.2[4]f,"humidity":%.2[5]f,"pressure":%.2[6]f}`
	for _, kind := range []struct {
		name, keys, window, output, header, line string
		devices                                  int64
	}{
		{name: "verbose", line: "sensors/d%[1]d/env " + flat},
		{name: "fleet", devices: 50_000, line: "sensors/d%[1]d/env " + flat},
		{name: "nested", line: `sensors/d%[1]d/env {"ts":"%[3]s","air":{"temperature":%.2[4]f,"humidity":%.2[5]f},"pressure":%.2[6]f,"mode":"auto"}`},
		{name: "value", keys: "time: null", line: "sensors/d%[1]d/env %.2[4]f"},
		{name: "line-protocol", keys: "format: line", line: "sensors/d%[1]d/env air temperature=%.2[4]f,humidity=%.2[5]f,pressure=%.2[6]f %[2]d000000"},
		{name: "envelope", line: `{"tst":"%[3]s","topic":"sensors/d%[1]d/env","qos":1,"retain":0,"payloadlen":75,"mid":7,"payload":"` + strings.ReplaceAll(flat, `"`, `\"`) + `"}`},
		{name: "json-lines", line: `{"device":"d%[1]d",` + flat[1:]},
		{name: "csv", header: "ts,device,temperature,humidity,pressure\n", line: "%[3]s,d%[1]d,%.2[4]f,%.2[5]f,%.2[6]f"},
		{name: "raw-to-line", window: "{type: none}", line: "sensors/d%[1]d/env " + flat},
		{name: "raw-to-json", window: "{type: none}", output: "json", line: "sensors/d%[1]d/env " + flat},
		{name: "raw-to-table", window: "{type: none}", output: "table", line: "sensors/d%[1]d/env " + flat},
	} {
		b.Run(kind.name, func(b *testing.B) {
			text := []byte(kind.header)
			for i := range int64(readings) {
				at := time.UnixMilli(1767225600000 + i/10).UTC()
				text = fmt.Appendf(text, kind.line+"\n", i%cmp.Or(kind.devices, 1000), at.UnixMilli(), at.Format(time.RFC3339Nano), 20+float64(i%997)/100, 40+float64(i%89)/100, 1000+float64(i%101)/100)
			}
			config, recording := filepath.Join(b.TempDir(), "weir.yaml"), filepath.Join(b.TempDir(), "recording")
			pipeline := fmt.Sprintf(`pipelines: [{name: env, topic: "sensors/{device}/env", %s, window: %s}]`,
				cmp.Or(kind.keys, "time: {field: ts}"), cmp.Or(kind.window, "{type: tumbling, size: 10s}"))
			if err := errors.Join(os.WriteFile(config, []byte(pipeline), 0o600), os.WriteFile(recording, text, 0o600)); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			before := cpuTime()
			for b.Loop() {
				var summary strings.Builder
				cmd := replayCommand()
				cmd.SetArgs([]string{"--config", config, "--output", cmp.Or(kind.output, "line"), recording})
				cmd.SetOut(io.Discard)
				cmd.SetErr(&summary)
				if err := cmd.Execute(); err != nil || !strings.Contains(summary.String(), fmt.Sprint(readings, " readings counted")) {
					b.Fatal(err, &summary)
				}
			}
			b.ReportMetric(float64(cpuTime()-before)/float64(b.N*readings), "cpu-ns/reading")
		})
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
