//go:build !race

package upstream

import (
	"fmt"
	"runtime"
	"testing"

	"weir/internal/testing/rig"
	"weir/stream"
)

func TestABusySenderHoldsUnderAMebibyte(t *testing.T) {
	r := routeTo(t, "type: influxdb, url: '%s', database: sensors", rig.Influx(t).URL)
	for i := range 10000 {
		next := minute(fmt.Sprint("device-", i%1000), i/1000, 60)
		for j, name := range []string{"temperature_mean", "temperature_min", "temperature_max"} {
			next.Fields = append(next.Fields, stream.Field{Name: name, Value: stream.Float(float64(i) / float64(7+j))})
		}
		r.put(next)
	}
	var before, after runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties what earlier tests left in pools
	runtime.ReadMemStats(&before)
	r.send()
	runtime.GC()
	runtime.ReadMemStats(&after)
	held := int64(after.HeapAlloc) - int64(before.HeapAlloc)
	t.Logf("holds %d KiB, and allocated %d bytes for each result", held>>10, (after.TotalAlloc-before.TotalAlloc)/10000)
	if held > 1<<20 || r.delivered != 10000 {
		t.Errorf("holds %d KiB after delivering %d", held>>10, r.delivered)
	}
}
