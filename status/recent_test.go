package status

import (
	"encoding/json"
	"fmt"
	"testing"

	"weir/stream"
)

func result(device string, point int64, value float64) *stream.Result {
	return &stream.Result{Pipeline: "env", Key: []stream.Label{{Name: "device", Value: device}}, Point: stream.Time(point), Pane: stream.Final,
		Fields: []stream.Field{{Name: "t_mean", Value: stream.Float(value)}, {Name: "t_count", Value: stream.Float(1)}}}
}

func values(r *Recent, device string) string {
	var found []float64
	for _, p := range r.Watch("env", result(device, 0, 0).Key) {
		found = append(found, p.Fields["t_mean"])
	}
	return fmt.Sprint(found)
}

func TestTextDoesNotSpoilAPoint(t *testing.T) {
	var r Recent
	mixed := result("a", 10, 21.5)
	mixed.Fields = append([]stream.Field{{Name: "state", Value: stream.Text("RUN")}, {Name: "open", Value: stream.Boolean(true)}}, mixed.Fields...)
	r.Add(mixed)
	got, err := json.Marshal(r.Watch("env", mixed.Key)[0].Fields)
	if err != nil || string(got) != `{"open":1,"t_count":1,"t_mean":21.5}` {
		t.Errorf("the fields are %s, %v", got, err)
	}
}

func TestRecentShowsWhatTheUpstreamWouldHold(t *testing.T) {
	var r Recent
	r.Add(result("a", 20, 2))
	r.Add(result("a", 10, 1))
	r.Add(result("b", 10, 9))
	r.Add(result("a", 30, 3))
	if got := values(&r, "a"); got != "[1 2 3]" {
		t.Errorf("before corrections: %s", got)
	}
	r.Add(result("a", 10, 1.5))
	merged := result("a", 30, 0)
	merged.Superseded = true
	r.Add(merged)
	if got := values(&r, "a"); got != "[1.5 2]" {
		t.Errorf("after corrections: %s", got)
	}
}

func TestRecentKeepsAWatchedKeyOnALargeSite(t *testing.T) {
	var r Recent
	r.Add(result("watched", 0, 0))
	values(&r, "watched")
	for round := int64(1); round <= 3; round++ {
		r.Add(result("watched", round, float64(round)))
		for i := range 20_000 {
			r.Add(result(fmt.Sprint(i), round, 0))
		}
	}
	if watched, other := values(&r, "watched"), values(&r, "0"); watched != "[0 1 2 3]" || other != "[]" {
		t.Errorf("watched = %s, other = %s", watched, other)
	}
	next := result("watched", 4, 4)
	if n := testing.AllocsPerRun(20_000, func() { r.Add(next) }); n > 0 {
		t.Errorf("Add allocates %v times", n)
	}
}

func TestRecentIsBoundedWhateverTheNames(t *testing.T) {
	var r Recent
	for i := range 70_000 {
		x := result("a", int64(i), float64(i))
		x.Fields[1].Name = fmt.Sprint("field", i)
		r.Add(x)
		if len(r.names) > maxNames+maxFields || len(r.all) > allPages {
			t.Fatalf("%d names, %d pages", len(r.names), len(r.all))
		}
	}
	points := r.Watch("env", result("a", 0, 0).Key)
	if last := points[len(points)-1].Fields; len(points) > maxPoints || last["t_mean"] != 69_999 || last["field69999"] != 1 {
		t.Errorf("%d points, the last %v", len(points), last)
	}
}
