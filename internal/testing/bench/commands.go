package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

// commands times the short commands on 5 pipelines and 1,000 devices, and on ten times each.
func (b *bench) commands() {
	for _, scale := range []int{1, 10} {
		b.attempt(fmt.Sprint("commands, ×", scale), func(t *trial) {
			tr := referenceTraffic(10 * time.Second).past()
			tr.devices, tr.rate = 1000*scale, 1000*scale
			var pipelines []keys
			for i := range 5 * scale {
				pipelines = append(pipelines, keys{"name": fmt.Sprint("env", i)})
			}
			many := t.write("many.yaml", "upstreams: [{type: stdout}]\n"+job(pipelines...))
			s := newSite(t, b.weirWith(referenceJob), roomyBroker)
			s.publish(tr)
			s.awaitAll()
			config, savepoint := filepath.Join(t.dir, "weir.yaml"), filepath.Join(t.dir, "savepoint")
			for _, c := range []struct {
				name string
				args []string
			}{
				{"check", []string{"check", "-c", many}},
				{"export", []string{"export", "-c", many, "--flink-sql", "env0", "--fields", "temperature"}},
				{"init", []string{"init", record(t, &tr)}},
				{"status", []string{"status", "-c", config}},
				{"savepoint export", []string{"savepoint", "export", "-c", config, savepoint}},
				{"savepoint import", []string{"savepoint", "import", "-c", t.write("new/weir.yaml", "state_dir: state\nupstreams: [{type: stdout}]\n"+referenceJob), savepoint}},
			} {
				start := time.Now()
				if out, err := exec.Command(b.weir, c.args...).CombinedOutput(); err != nil {
					t.Fatalf("weir %s: %v\n%s", c.name, err, out)
				}
				b.report.add(fmt.Sprint("ms ×", scale), figure{name: c.name}, time.Since(start).Seconds()*1000)
			}
		})
	}
}
