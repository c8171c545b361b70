package upgrade

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// point is one row of a database. Its fields are a map of their own.
type point struct {
	measurement, device string
	time                int64
	part                uint32
}

type database map[point]map[string]float64

// written returns what a database holds after these writes: fields merge, and the last write wins.
func written(all []delivery) database {
	db := database{}
	for _, d := range all {
		if d.Accumulators != nil {
			continue
		}
		p := point{d.Measurement, d.Device, d.Time, d.Part}
		if db[p] == nil {
			db[p] = map[string]float64{}
		}
		maps.Copy(db[p], d.Fields)
	}
	return db
}

// renumbered counts each time's n from 0, in order. Format 1 skipped an n where a time nearby was taken.
// It kept no window of a key that expired, so that key's supplement is added to its first point.
func (db database) renumbered() database {
	renumbered := database{}
	for _, p := range slices.SortedFunc(maps.Keys(db), func(a, b point) int { return cmp.Compare(a.time, b.time) }) {
		fields := maps.Clone(db[p])
		p.time -= p.time % 1000
		if first := renumbered[p]; first != nil && p.device == "expired" {
			first["v_count"], first["v_sum"], first["v_max"] = first["v_count"]+fields["v_count"], first["v_sum"]+fields["v_sum"], max(first["v_max"], fields["v_max"])
			continue
		}
		for renumbered[p] != nil {
			p.time++
		}
		renumbered[p] = fields
	}
	return renumbered
}

func (db database) of(j job) database {
	own := maps.Clone(db)
	maps.DeleteFunc(own, func(p point, _ map[string]float64) bool { return strings.TrimSuffix(p.measurement, "_late") != j.name })
	return own
}

// judge holds a job's points against the model, and against those of a run that was never upgraded.
func (j job) judge(feed []message, got, undisturbed database) error {
	got, undisturbed = got.of(j), undisturbed.of(j)
	if len(got) == 0 {
		return fmt.Errorf("%s has no points", j.name)
	}
	var wrong []error
	if j.size > 0 || j.once {
		wrong = append(wrong, differences(j.name+", against the model", j.totals(got), j.expect(feed)))
	}
	if j.meter {
		wrong = append(wrong, differences(j.name+", against the meters", increases(got), j.expectIncreases(feed)))
	}
	if !j.supplements {
		wrong = append(wrong, differences(j.name+", against an undisturbed run", got.renumbered(), undisturbed.renumbered()))
	}
	return errors.Join(wrong...)
}

type window struct {
	device string
	start  int64 // ms
}

// table holds the figures of each row.
type table[Row comparable] map[Row]map[string]float64

func (t table[Row]) add(row Row, name string, v float64) {
	if t[row] == nil {
		t[row] = map[string]float64{}
	}
	t[row][name] += v
}

// expect works out a job's totals from the messages alone.
func (j job) expect(feed []message) table[window] {
	want := table[window]{}
	for _, m := range feed {
		if !j.hears(m) {
			continue
		}
		if j.oneKey {
			m.device = ""
		}
		for _, start := range j.starts(m.ms) {
			want.add(window{m.device, start}, "count", 1)
			want.add(window{m.device, start}, "sum", m.value)
		}
	}
	return want
}

func (j job) starts(ms int64) (starts []int64) {
	if j.once {
		return []int64{0}
	}
	step := cmp.Or(j.slide, j.size) * 1000
	for start := ms - ms%step; start+j.size*1000 > ms; start -= step {
		starts = append(starts, start)
	}
	return starts
}

// totals adds up each window's points, as a query that groups by window would.
func (j job) totals(db database) table[window] {
	got := table[window]{}
	for p, fields := range db {
		if fields["v_count"] == 0 {
			continue
		}
		w := window{device: p.device}
		if !j.once {
			w.start = p.time / 1e9 * 1000 // n is under a second
		}
		got.add(w, "count", fields["v_count"])
		got.add(w, "sum", fields["v_sum"])
	}
	return got
}

// expectIncreases is each meter's last reading less its first.
func (j job) expectIncreases(feed []message) table[string] {
	want, previous := table[string]{}, map[string]float64{}
	for _, m := range feed {
		if j.hears(m) {
			want.add(m.device, "increase", m.meter-cmp.Or(previous[m.device], m.meter))
			previous[m.device] = m.meter
		}
	}
	return want
}

func increases(db database) table[string] {
	got := table[string]{}
	for p, fields := range db {
		got.add(p.device, "increase", fields["kwh_increase"])
	}
	return got
}

// differences names one row that differs, and counts the others.
func differences[Row comparable](what string, got, want map[Row]map[string]float64) error {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }
	rows := maps.Clone(want)
	maps.Copy(rows, got)
	maps.DeleteFunc(rows, func(row Row, _ map[string]float64) bool { return maps.EqualFunc(got[row], want[row], near) })
	for row := range rows {
		return fmt.Errorf("%s: %d of %d rows differ; %+v is %v, want %v", what, len(rows), len(want), row, got[row], want[row])
	}
	return nil
}
