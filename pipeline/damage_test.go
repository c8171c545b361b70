package pipeline

import (
	"errors"
	"testing"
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
			must(t, b.core.Add(0, reading(&b.settings.Pipelines[0], "a", epoch+2e9, marker(1))))
			b.core.Finish()
			if last := b.results[len(b.results)-1]; b.core.Damaged() != 1 || last.Point == epoch || setOf(last.Fields)[0] != 2 {
				t.Fatalf("record %q cut to %d: %d damaged, then %+v", name, size, b.core.Damaged(), last)
			}
		}
	}
}

func TestNewerStateIsRefused(t *testing.T) {
	b := savedBench(t)
	b.store.Records[coreRecord][0] += 2
	if _, err := Open(b.settings, b.store, nil); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestAFailedReadIsNotAnAbsentKey(t *testing.T) {
	b := savedBench(t)
	b.open()
	b.store.Fail = errors.New("input/output error")
	err := b.core.Add(0, reading(&b.settings.Pipelines[0], "a", epoch, marker(1)))
	if !errors.Is(err, b.store.Fail) || !errors.Is(b.core.Err(), b.store.Fail) || b.core.Stats()[0].Keys != 1 {
		t.Errorf("Add: %v; Err: %v; %+v", err, b.core.Err(), b.core.Stats())
	}
}

func FuzzUnpack(f *testing.F) {
	b := newBench(f, settingsOf(f, "key: [], hold: 5s, dedup: {}, aggregates: [p50, median, distinct, rate], window: {type: sliding, size: 4s, slide: 1s}"), inMemory)
	b.play("a 1s v=1\nb 2s v=2 w=1")
	p := b.core.pipelines[0]
	_, k := p.keys.Find(nil)
	f.Add(p.Pack(nil, k))
	f.Fuzz(func(t *testing.T, record []byte) {
		if k, err := p.Unpack("", record); err == nil {
			if _, err := p.Unpack("", p.Pack(nil, k)); err != nil {
				t.Errorf("a key that was read cannot be read once written: %v", err)
			}
		}
	})
}
