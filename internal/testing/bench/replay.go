package main

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
	"unicode/utf8"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"weir/internal/testing/rig"
)

// record writes the traffic as mosquitto_sub -v would, or as JSON where a payload is not text.
func record(t *trial, tr *traffic) string {
	file, err := os.Create(filepath.Join(t.dir, "recording"))
	t.must(err)
	defer file.Close()
	out := bufio.NewWriterSize(file, mebibyte)
	var m message
	tr.fill(&m, 0)
	binary := !utf8.Valid(m.payload)
	for i := range tr.messages() {
		tr.fill(&m, i)
		if binary {
			fmt.Fprintf(out, "{\"topic\":%q,\"payload_base64\":%q}\n", m.topic, base64.StdEncoding.EncodeToString(m.payload))
		} else {
			fmt.Fprintf(out, "%s %s\n", m.topic, m.payload)
		}
	}
	t.must(out.Flush())
	return file.Name()
}

type replayed struct {
	cpu    time.Duration
	memory memory
	ledger *ledger
}

// replayOnce runs weir replay on one core.
func (b *bench) replayOnce(t *trial, job string, tr traffic) replayed {
	output, err := os.Create(filepath.Join(t.dir, "output"))
	t.must(err)
	defer output.Close()
	cmd := exec.Command(b.weir, "replay", "--config", t.write("replay.yaml", job), "--output", "line", record(t, &tr))
	cmd.Env, cmd.Stdout = append(os.Environ(), "GOMAXPROCS=1"), output
	r := replayed{ledger: newLedger(&tr)}
	process := rig.Run(t, cmd)
	// The peak that wait4 reports would include this process's own, from before the exec.
	peakMemory := watchMemory(process, 2*time.Millisecond)
	if process.Wait() != 0 {
		t.Fatalf("weir replay failed:\n%s", process.Log())
	}
	r.memory = peakMemory()
	r.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	_, err = output.Seek(0, 0)
	t.must(err)
	t.must(r.ledger.read(output, lineprotocol.Nanosecond, time.Time{}))
	return r
}

func (b *bench) replay() {
	tr := referenceTraffic(b.length(200 * time.Second)).past()
	tenth := tr
	tenth.length /= 10
	b.interleave([]program{{name: weirName}, {name: "encoding/json"}}, func(t *trial, p program) {
		if p.name != weirName {
			b.report.add(p.name, rateFigure, float64(tr.messages())/decodeWithStandardLibrary(t, &tr).Seconds())
			return
		}
		whole, part := b.replayOnce(t, referenceJob, tr), b.replayOnce(t, referenceJob, tenth)
		t.must(whole.ledger.checkExact())
		b.report.add(p.name, rateFigure, float64(tr.messages())/whole.cpu.Seconds())
		b.addMemory(p.name, whole.memory)
		b.report.add(p.name, figure{name: "peak anonymous memory on a tenth of the recording, MiB"}, part.memory.anonymous)
	})
}

// decodeWithStandardLibrary returns the CPU time of unmarshalling the payloads, which are already in memory.
func decodeWithStandardLibrary(t *trial, tr *traffic) time.Duration {
	var all []byte
	ends := make([]int, tr.messages())
	var m message
	for i := range ends {
		tr.fill(&m, i)
		all = append(all, m.payload...)
		ends[i] = len(all)
	}
	runtime.GC()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var into struct {
		Time        int64   `json:"ts"`
		Temperature float64 `json:"temperature"`
		Humidity    float64 `json:"humidity"`
		Pressure    float64 `json:"pressure"`
	}
	before, start := cpuTime(t, os.Getpid()), 0
	for _, end := range ends {
		t.must(json.Unmarshal(all[start:end], &into))
		start = end
	}
	return cpuTime(t, os.Getpid()) - before
}

// sliding puts emission aside by replaying the same devices and time at two rates.
// Both emit the same windows, so the difference is the cost of the readings alone.
func (b *bench) sliding() {
	sparse := referenceTraffic(b.length(2 * time.Hour)).past()
	sparse.devices, sparse.rate, sparse.silentEnd = 10, 20, true
	dense := sparse
	dense.rate = 300
	windows := map[string]struct {
		yaml    string
		overlap int64
	}{"sliding": {"{type: sliding, size: 1h, slide: 1s}", 3600}, "tumbling": {"{type: tumbling, size: 1h}", 1}}
	b.interleave([]program{{name: "sliding"}, {name: "tumbling"}}, func(t *trial, p program) {
		w := windows[p.name]
		few, many := b.replayOnce(t, job(keys{"window": w.yaml}), sparse), b.replayOnce(t, job(keys{"window": w.yaml}), dense)
		if want := w.overlap * int64(dense.readings()); many.ledger.counted != want {
			t.Fatalf("the counts add up to %d, not %d", many.ledger.counted, want)
		}
		b.report.add(p.name, figure{name: "CPU per reading, emission aside, µs", best: lowest}, microsecondsEach(many.cpu-few.cpu, dense.readings()-sparse.readings()))
		b.report.add(p.name, figure{name: "CPU per reading, all in, µs", best: lowest}, microsecondsEach(many.cpu, dense.readings()))
		b.addMemory(p.name, many.memory)
	})
}
