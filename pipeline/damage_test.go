package pipeline_test

import (
	"errors"
	"slices"
	"testing"

	"weir/pipeline"
)

func savedBench(t *testing.T) *bench {
	b := newBench(t, settingsOf(t, sums+tenSeconds), inMemory)
	b.play("a 1s v=1\nwait 1m > a idle 0s 1")
	b.checkpoint()
	return b
}

func TestARecordCutShortIsDroppedAndItsPointsLeftAlone(t *testing.T) {
	for name, record := range savedBench(t).store.Records {
		for size := range len(record) {
			b := savedBench(t)
			b.store.Records[name] = record[:size]
			b.open()
			must(t, b.graph.Add(0, reading(&b.settings.Pipelines[0], "a", epoch+2e9, marker(1))))
			b.graph.Finish()
			if last := b.results[len(b.results)-1]; b.graph.Damaged() != 1 || int64(last.Point) == epoch || setOf(last.Fields)[0] != 2 {
				t.Fatalf("record %q cut to %d: %d damaged, then %+v", name, size, b.graph.Damaged(), last)
			}
		}
	}
}

func TestNewerStateIsRefused(t *testing.T) {
	b := savedBench(t)
	b.store.Records[pipeline.GraphRecord][0] += 2
	if _, err := pipeline.Open(b.spec(b.settings), b.store, nil); !errors.Is(err, pipeline.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestAFailedReadIsNotAnAbsentKey(t *testing.T) {
	b := newBench(t, settingsOf(t, sums+tenSeconds), evicting)
	b.play("a 1s v=1\nwait 1m > a idle 0s 1")
	b.checkpoint()
	b.open()
	b.store.Fail = errors.New("input/output error")
	err := b.graph.Add(0, reading(&b.settings.Pipelines[0], "a", epoch, marker(1)))
	if !errors.Is(err, b.store.Fail) || !errors.Is(b.graph.Err(), b.store.Fail) || b.graph.Stats()[0].Keys != 1 {
		t.Errorf("Add: %v; Err: %v; %+v", err, b.graph.Err(), b.graph.Stats())
	}
}

func FuzzUnpack(f *testing.F) {
	b := newBench(f, settingsOf(f, "key: [], hold: 5s, dedup: {}, aggregates: [p50, median, distinct, rate], window: {type: sliding, size: 4s, slide: 1s}"), inMemory)
	b.play("a 1s v=1\nb 2s v=2 w=1")
	b.checkpoint()
	var names []string
	for name, record := range b.store.Records {
		if name[0] == 'k' {
			names = append(names, name)
			f.Add(uint8(len(names)-1), record)
		}
	}
	slices.Sort(names)
	f.Fuzz(func(t *testing.T, which uint8, record []byte) {
		damaged := newBench(t, b.settings, inMemory)
		for name, sound := range b.store.Records {
			damaged.store.Put([]byte(name), sound)
		}
		damaged.store.Put([]byte(names[int(which)%len(names)]), record)
		damaged.store.Commit()
		damaged.open()
		devices := 0
		damaged.graph.Devices(func(d *pipeline.DeviceInfo) bool {
			damaged.graph.Device(0, d.Device)
			devices++
			return true
		})
		if devices == 0 {
			t.Error("one damaged record took both devices")
		}
	})
}
