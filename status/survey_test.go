package status

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func names(devices []*Device) (found []string) {
	for _, d := range devices {
		found = append(found, d.Name)
	}
	return found
}

func TestTroubleComesFirst(t *testing.T) {
	s := healthySite().add(nil, "a").add(offBy(-500), "skewed").add(straggling, "late").add(quiet, "silent").
		add(func(d *Device) { d.SilentFor, d.Interval = 3000, 3600 }, "hourly")
	list, err := listDevices(t.Context(), s, "", 10)
	if err != nil {
		t.Fatal(err)
	}
	if got := names(list.Devices); !slices.Equal(got, []string{"silent", "late", "skewed", "a", "hourly"}) {
		t.Errorf("order = %v", got)
	}
	for _, d := range list.Devices[:3] {
		if d.state() != d.Name {
			t.Errorf("%s is %s", d.Name, d.state())
		}
	}
	if list.Total != 5 || list.Silent != 1 || list.Late != 1 || list.Skewed != 1 {
		t.Errorf("counts = %+v", list)
	}
}

func TestListEqualsAFullSort(t *testing.T) {
	for seed := range uint64(200) {
		random, s := rand.New(rand.NewPCG(seed, 0)), healthySite()
		for _, i := range random.Perm(random.IntN(120)) {
			s.add([]func(*Device){nil, nil, quiet, straggling, offBy(999)}[random.IntN(5)], "Köln", fmt.Sprint("D", i))
		}
		text, limit := []string{"", "ÖLN/d1", "7", "none"}[random.IntN(4)], random.IntN(12)
		var all []*Device
		for _, d := range s.devices {
			if d.describe(); strings.Contains(strings.ToLower(d.Name), strings.ToLower(text)) {
				all = append(all, &d)
			}
		}
		slices.SortFunc(all, compareDevices)
		list, err := listDevices(t.Context(), s, text, limit)
		if want := names(all[:min(limit, len(all))]); err != nil || list.Found != len(all) || !slices.Equal(names(list.Devices), want) {
			t.Fatalf("seed %d: %v of %d (%v), want %v of %d", seed, names(list.Devices), list.Found, err, want, len(all))
		}
	}
}

func TestListAllocatesNothingForEachDevice(t *testing.T) {
	s := healthySite()
	for i := range 100_000 {
		s.add(offBy(3600), fmt.Sprintf("d%06d", 100_000-i)) // each displaces one already kept
	}
	allocations := testing.AllocsPerRun(1, func() {
		if list, err := listDevices(t.Context(), s, "D", 50); err != nil || list.Found != 100_000 {
			t.Errorf("list = %v, %v", list, err)
		}
	})
	if allocations > 1000 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestWhyIsMySensorMissing(t *testing.T) {
	s := healthySite().add(nil, "hall", "d1").add(nil, "roof", "d1").add(nil, "roof", "d12").add(nil, "d1")
	for i := range 20 {
		s.add(nil, "yard", fmt.Sprint("y", i))
	}
	s.snapshot.Messages.Retained = 2
	s.snapshot.Pipelines[0].Skips = []Skip{{Name: "temp", Reason: "text that is not a number", Count: 2}}
	s.snapshot.Refusals = []Refusal{{Time: noon, Topic: "sensors/d2/env", Payload: "{oops", Reason: "not JSON"}}
	s.snapshot.Unmatched = []string{"sensors/d3/Env"}
	for _, tc := range []struct {
		name  string
		found int
		want  string
	}{
		{"roof/d1", 1, "roof/d1 in pipeline env: ok"},
		{"d1", 3, "hall/d1 in pipeline env: ok"},
		{"yard", 20, "Not shown: 12 more devices"},
		{"D12", 0, "SIMILAR NAMES\n- roof/d12"},
		{"d2", 0, "on sensors/d2/env: not JSON. Payload: {oops"},
		{"d3", 0, "NO PIPELINE MATCHES\n- sensors/d3/Env"},
		{"d4", 0, "env filtered out 30 readings"},
		{"d4", 0, `no reading in them, and left out "temp"`},
		{"d4", 0, "2 retained messages"},
		{"d4", 0, "Check that it publishes on sensors/{device}/env"},
	} {
		report, err := reportDevice(t.Context(), s, tc.name)
		if err != nil {
			t.Fatal(err)
		}
		if text := report.Text(80, noon); report.Found != tc.found || !strings.Contains(text, tc.want) {
			t.Errorf("%s: found %d, want %d and %q in\n%s", tc.name, report.Found, tc.found, tc.want, text)
		}
	}
}
