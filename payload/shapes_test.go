package payload_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"weir/stream"
)

const anyDevice = `topic: "s/{device}", `

func TestPathsGoOnIntoText(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(`{"ts":1741942801,"v":{"a":1}}`))
	check(t, everything, []row{
		{"values and time", anyDevice + "values: body, time: {field: body.ts}", `s/d {"n":1,"body":"{\"ts\":1741942801,\"v\":220}"}`, "d @1s v=220"},
		{"base64", anyDevice + "values: data.v, time: {field: data.ts}", `s/d {"data":"` + encoded + `"}`, "d @1s a=1"},
		{"records", anyDevice + "records: log, time: {field: ts}", `s/d {"log":"[{\"ts\":1741942801,\"v\":1},{\"ts\":1741942802,\"v\":2}]"}`, "d @1s v=1; d @2s v=2"},
		{"in each record", "topic: s, labels: [b.id], values: b", `s [{"b":"{\"id\":\"x\",\"v\":1}"},{"b":"{\"id\":\"y\",\"w\":2}"}]`, "x ~0s v=1; y ~0s w=2"},
		{"twice", anyDevice + "values: a.b", `s/d {"a":"{\"b\":\"{\\\"v\\\":1}\"}"}`, "d ~0s v=1"},
		{"the whole message", anyDevice + "time: {field: ts}", `s/d "{\"ts\":1741942801,\"v\":1}"`, "d @1s v=1"},
		{"a cell", anyDevice + "format: csv, csv: {columns: [n, b]}, time: {field: b.ts}", `s/d 5,"{""ts"":1741942801,""v"":1}"`, "d @1s n=5 b_v=1"},
		{"no path leads in", anyDevice + "skip: [x]", `s/d {"n":1,"body":"{\"v\":220}"}`, "d ~0s n=1"},
		{"cut off", anyDevice + "values: body", `s/d {"body":"{\"v\":22"}`, `refused: inside "body": not valid JSON`},
	})
}

func TestParallelArrays(t *testing.T) {
	const timed, named = anyDevice + "time: {field: t}", ", labels: [{name: field, path: names}], values: v"
	check(t, everything, []row{
		{"times", timed, `s/d {"t":[1741942801,1741942809],"a":[1,2],"in":{"b":[3,null]},"battery":9}`, "d @1s a=1 in_b=3; d @9s a=2 battery=9"},
		{"names", timed + named, `s/d {"t":1741942801,"names":["a","b"],"v":[1,2]}`, "d @1s a=1 b=2"},
		{"both", timed + named, `s/d {"t":[1741942801,1741942802],"names":["a","b"],"v":[[1,2],[3,4]]}`, "d @1s a=1 b=2; d @2s a=3 b=4"},
		{"names around the records", timed + named + ", records: rows", `s/d {"names":["a","b"],"rows":[{"t":1741942801,"v":[1,2]},{"t":1741942802,"v":[3,4]}]}`, "d @1s a=1 b=2; d @2s a=3 b=4"},
		{"devices", "topic: s, labels: [id]", `s {"id":["x","y"],"a":[1,2]}`, "x ~0s a=1; y ~0s a=2"},
		{"uneven", timed, `s/d {"t":[1741942801,1741942802],"a":[1]}`, "refused: an array that is longer or shorter"},
		{"none", timed, `s/d {"t":[],"a":[]}`, "ignored"},
		{"arrays for times", timed, `s/d {"t":[[1]],"a":[5]}`, "d ~0s t_0=1 a=5"},
		{"too much work", timed, `s/d {"t":[` + members(5000, "%d") + "]," + members(5000, `"%d":{}`) + "}", "refused: the message has more than"},
	})
}

func TestTimesInKeysAndInParts(t *testing.T) {
	const zone = ", zone: UTC}"
	check(t, everything, []row{
		{"keys", anyDevice + `records: "{time}"`, `s/d {"1741942801":{"a":1},"2025-03-14T09:00:02Z":{"a":2},"battery":3}`, "d @1s a=1; d @2s a=2"},
		{"keys under names", anyDevice + `records: "{field}.{time}"`, `s/d {"a":{"1741942801":1},"b":{"1741942801":2}}`, "d @1s a=1 b=2"},
		{"joined", anyDevice + `time: {field: "d + c"` + zone, `s/d {"d":"2025-03-14","c":"09:00:01","a":1}`, "d @1s a=1"},
		{"numbers", anyDevice + `time: {field: "y + m + d + h + i", layout: "%Y %m %d %H %M"` + zone, `s/d {"y":2025,"m":3,"d":14,"h":9,"i":5,"a":1}`, "d @5m0s a=1"},
		{"a date beside time", anyDevice + `time: {field: date` + zone, `s/d {"date":"2025-03-14","Time":"09:00:01","a":1}`, "d @1s a=1"},
		{"a time beside date", anyDevice + `time: {field: time, layout: "%d.%m.%Y %H:%M"` + zone, `s/d {"date":"14.03.2025","time":"9:01","a":1}`, "d @1m0s a=1"},
		{"a date beside another time", anyDevice + `time: {field: date` + zone, `s/d {"date":"2025-03-14","sunrise":"06:30","a":1}`, "d @-9h0m0s a=1"},
		{"14 digits", anyDevice + `time: {field: t` + zone, `s/d [{"t":20250314090001,"a":1},{"t":"20250314090002","a":1}]`, "d @1s a=1; d @2s a=1"},
		{"dots", anyDevice + `time: {field: t` + zone, `s/d [{"t":"2025-03-14 09.00.01","a":1},{"t":"2025-03-14 09.50","a":1}]`, "d @1s a=1; d ~0s a=1"},
	})
}

func TestWhatOtherLanguagesPrint(t *testing.T) {
	check(t, everything, []row{
		{"words", untimed, `s/d {"a":Infinity,"b":-Infinity,"c":None,"d":ovf,"e":True,"f":0}`, "d ~0s e=1 f=0"},
		{"single quotes", untimed, `s/d {'a': 1}`, "refused: not valid JSON: it has single quotes"},
		{"a trailing comma", untimed, `s/d {"a": [1, ]}`, "refused: not valid JSON: it has a trailing comma"},
		{"a decimal comma", untimed, `s/d 180,5`, "refused: not valid JSON: for a number with a decimal comma set decimal: comma"},
		{"a decimal comma, as set", anyDevice + "decimal: comma", `s/d 180,5`, "d ~0s value=180.5"},
		{"exponents", untimed, `s/d {"a":"01E5","b":"12e4","c":"1.5E3","d":"1e-05","e":"1e3"}`, "d ~0s c=1500 d=1e-05 e=1000"},
	})
}

func TestARegisterStaysHexadecimalThroughARestart(t *testing.T) {
	d := decoder(t, untimed, everything)
	feed(d, `s/a {"reg":"00FA"}`)
	d = restored(t, d, untimed, everything)
	for message, want := range map[string]string{
		`s/a {"reg":"0120"}`: "ignored", `s/b {"reg":"0120"}`: "b ~0s reg=120", `s/a {"meter":"0120"}`: "a ~0s meter=120",
	} {
		if got := feed(d, message); got != want {
			t.Errorf("%s gives %s, want %s", message, got, want)
		}
	}
}

func TestUptimeIsToldFromClocksAndBacklogs(t *testing.T) {
	const step, day, year = 10, 86400, 365 * 86400
	now := arrival.Unix()
	for _, tc := range []struct {
		name  string
		clock func(i int64) int64 // of the message that arrives i steps from now
		want  string              // o for a reading with its own time, and a for one stamped on arrival
	}{
		{"uptime on day 15", func(i int64) int64 { return 15*day*1000 + i*step*1000 }, "ooaaaaaa"},
		{"uptime passes 2001", func(i int64) int64 { return 978307200 + (i-2)*step*1000 }, "aaaaaaaa"},
		{"uptime leaps, as its messages were held up", func(i int64) int64 { return 15*day*1000 + i*step*1000 + i/5*day*1000 }, "ooaaaaaa"},
		{"uptime, and then the clock is set", func(i int64) int64 { return []int64{15*day*1000 + i*step*1000, now + i*step}[i/4] }, "ooaaoooo"},
		{"a clock that is years behind", func(i int64) int64 { return now - 9*year + i*step }, "oooooooo"},
		{"a backlog of last month", func(i int64) int64 { return now - 30*day + i*step*1000 }, "oooooooo"},
		{"an old backlog at another pace", func(i int64) int64 { return now - 3*year + i*step*360 }, "oooooooo"},
		{"an old backlog from a device that had the time", func(i int64) int64 { return now - min(i, 1)*3*year + i*step*1000 }, "oooooooo"},
	} {
		for _, restarts := range []bool{false, true} {
			d, random := decoder(t, env, everything), rand.New(rand.NewPCG(1, 2))
			var got strings.Builder
			for i := range int64(len(tc.want)) {
				at := arrival.Add(time.Duration(i*step)*time.Second + time.Duration(random.Int64N(3e8)))
				d.Decode([]byte("s/d"), fmt.Appendf(nil, `{"ts":%d,"a":1}`, tc.clock(i)), at.UnixNano(), func(r *stream.Reading) {
					got.WriteString(map[bool]string{false: "o", true: "a"}[r.OnArrival && r.Time.UTC().Equal(at)])
				})
				if restarts {
					d = restored(t, d, env, everything)
				}
			}
			if got.String() != tc.want {
				t.Errorf("%s, restarts %v: got %s, want %s", tc.name, restarts, &got, tc.want)
			}
		}
	}
}

func TestUptimeStaysUptimeAsItPassesThePresent(t *testing.T) {
	d := decoder(t, env, everything)
	for i := range int64(1200) { // from two years behind to nearly three ahead
		at := arrival.Add(time.Duration(i) * 2 * time.Minute)
		ts := arrival.Unix() + (i-526)*120*1000
		d.Decode([]byte("s/d"), fmt.Appendf(nil, `{"ts":%d,"a":1}`, ts), at.UnixNano(), func(r *stream.Reading) {
			if i >= 2 && !r.OnArrival {
				t.Fatalf("message %d kept the time %v", i, r.Time.UTC())
			}
		})
	}
	if skips := d.Skips(); len(skips) != 1 || !strings.Contains(skips[0].Reason, "uptime") {
		t.Errorf("the skips are %v", skips)
	}
}

func FuzzADocumentIsLeftAsItWas(f *testing.F) {
	f.Add(`{"t":[1741942801,1741942802],"n":["a","b"],"v":[[1,2],[3,4]]}`, `{"t":1741942801,"n":"a","v":1}`)
	f.Add(`{"b":"{\"t\":[1741942801],\"v\":[\"{\\\"a\\\":1}\"]}"}`, `{"b":"eyJ2IjoxfQ=="}`)
	const keys = anyDevice + `time: {field: "t|b.t"}, values: "v|b.v", labels: [{name: field, path: "n|b.n"}]`
	f.Fuzz(func(t *testing.T, first, second string) {
		used := decoder(t, keys, everything)
		feed(used, "s/earlier "+first)
		feed(used, "s/earlier "+second)
		if got, want := feed(used, "s/d "+second), feed(decoder(t, keys, everything), "s/d "+second); got != want {
			t.Errorf("after other messages it gives %s, and not %s", got, want)
		}
	})
}
