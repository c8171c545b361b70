package upstream

import (
	"slices"
	"strings"
	"testing"

	"github.com/gomodule/redigo/redis"

	"weir/internal/testing/rig"
	"weir/results"
	"weir/stream"
)

func command(t *testing.T, server *rig.Server, name string, args ...any) any {
	t.Helper()
	conn, err := redis.Dial("tcp", server.Addr, redis.DialPassword("hunter2"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var reply any
	rig.Eventually(t, "Redis to load its data", func() bool {
		reply, err = conn.Do(name, args...)
		return err == nil
	})
	return reply
}

func ranked(device string, index int, rank float64) *stream.Result {
	r := minute(device, index, 1)
	r.Fields = append(r.Fields, stream.Field{Name: rankField, Value: stream.Integer(int64(rank))})
	return r
}

func TestRedis(t *testing.T) {
	server := rig.Redis(t, "--requirepass", "hunter2")
	r := routeTo(t, "type: redis, url: '%s', password: hunter2", server.URL)
	expect := func(story, key string, want *stream.Result) {
		t.Helper()
		if got, _ := redis.String(command(t, server, "HGET", key, "json"), nil); got != string(results.AppendJSON(nil, want)) {
			t.Errorf("%s: %s holds %s", story, key, got)
		}
	}

	older, newer := minute("d1", 0, 1), minute("d1", 1, 2)
	tooLate := minute("d1", 5, 1)
	tooLate.Pane = stream.TooLate
	merged := revised(minute("d1", 0, 2), stream.Late, 1)
	merged.End = newer.End
	gone := revised(newer, stream.Late, 0)
	gone.Superseded = true
	paneField := with(minute("d1", 1, 2), "pane", stream.Text("late"))
	const inYear2200 = 174 * 365 * 24 * 60
	for story, sent := range map[string][]*stream.Result{ // the first is what must stand
		"an older window's correction": {newer, older, newer, revised(older, stream.Late, 1), tooLate},
		"its own correction":           {revised(newer, stream.Late, 1), newer, revised(newer, stream.Late, 1)},
		"a resend":                     {revised(newer, stream.Late, 1), revised(newer, stream.Late, 1), older, newer},
		"a merged session":             {merged, newer, merged, gone},
		"a clock in the future":        {newer, minute("d1", inYear2200, 1), newer},
		"a field named pane":           {paneField, minute("d1", inYear2200, 1), paneField},
		"a clock before 1970":          {newer, newer, minute("d1", -3e7, 1)},
	} {
		command(t, server, "FLUSHALL")
		r.send(sent[1:]...)
		expect(story, "weir:latest:env:d1", sent[0])
	}

	r.outage(server.Stop, func() { server.Start(); command(t, server, "DBSIZE") }, minute("a:b", 0, 1))
	expect("an outage", "weir:latest:env:a%3Ab", minute("a:b", 0, 1))

	for _, step := range []struct {
		sent []*stream.Result
		want []string
	}{
		{[]*stream.Result{ranked("a", 0, 1), ranked("b", 0, 2), ranked("c", 0, 3)}, []string{"a", "b", "c"}},
		{[]*stream.Result{ranked("c", 1, 1), ranked("d", 1, 2)}, []string{"c", "d"}},
		{[]*stream.Result{ranked("z", 0, 1)}, []string{"c", "d"}},
		{[]*stream.Result{with(minute("y", 2, 1), rankField, stream.Text("major"))}, []string{"c", "d"}},
		{[]*stream.Result{ranked("e", 1, 1), ranked("c", 1, 2)}, []string{"e", "c"}},
	} {
		r.send(step.sent...)
		if got, _ := redis.Strings(command(t, server, "ZRANGE", "weir:top:env", 0, -1), nil); !slices.Equal(got, step.want) {
			t.Errorf("the ranking is %q, want %q", got, step.want)
		}
	}

	command(t, server, "SET", "weir:latest:env:taken", "x")
	if r.send(minute("taken", 0, 1), minute("free", 0, 1)); len(r.aside) != 1 || !strings.Contains(r.aside[0], `"device":"taken"`) {
		t.Errorf("set aside %q", r.aside)
	}
	expect("beside a key of the wrong type", "weir:latest:env:free", minute("free", 0, 1))

	const wrong = "type: redis, url: '%s', password: wrong-one"
	r = routeTo(t, wrong, server.URL)
	r.put(older)
	if err := Probe(t.Context(), configured(t, wrong, server.URL)); err == nil || r.fails("WRONGPASS") < slowestRetry {
		t.Errorf("the probe said %v, or the retry is quick", err)
	}
}
