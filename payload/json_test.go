package payload_test

import (
	"fmt"
	"strings"
	"testing"

	"weir/payload"
	"weir/stream"
)

const (
	env     = `topic: "s/{device}", time: {field: ts}`
	untimed = `topic: "s/{device}"`
)

var everything = payload.Wanted{All: true}

func TestJSONValues(t *testing.T) {
	check(t, everything, []row{
		{"flat", env, `s/d {"ts":1741942801000,"a":1.5,"b":-2e2}`, "d @1s a=1.5 b=-200"},
		{"nested", untimed, `s/d {"a":{"b":[1,{"c":2}]},"d":3}`, "d ~0s a_b_0=1 a_b_1_c=2 d=3"},
		{"words and numeric text", untimed, `s/d {"a":true,"b":"Off","c":" 6.40 ","d":"oN","e":"0x10","f":"1_0","g":""}`, "d ~0s a=1 b=0 c=6.4 d=1"},
		{"nothing infinite", untimed, `s/d {"a":NaN,"b":1e999,"c":"inf","d":null,"e":1}`, "d ~0s e=1"},
		{"names that collide keep the first", untimed, `s/d {"a_b":1,"a":{"b":2},"c":3,"c":4}`, "d ~0s a_b=1 c=3"},
		{"escapes", untimed, `s/d {"\u00b0C \"x\"":1}`, `d ~0s °C "x"=1`},
		{"a bare number", untimed, `s/d 21.5`, "d ~0s value=21.5"},
		{"a bare word", untimed, `s/d ON`, "d ~0s value=1"},
		{"a bare array", untimed, `s/d [1,2]`, "d ~0s value_0=1 value_1=2"},
		{"firmware's BOM, newline and NUL", untimed, "s/d \ufeff{\"a\":1}\r\n\x00", "d ~0s a=1"},
		{"named by the topic", `topic: "s/{device}/{field...}"`, `s/d/x/y 3`, "d ~0s x_y=3"},
		{"the topic's name comes first", `topic: "s/{device}/{field}"`, `s/d/x {"a":3}`, "d ~0s x_a=3"},
		{"unless the key lists it", `topic: "s/{field}", key: [field]`, `s/x 3`, "x ~0s value=3"},
		{"skip", untimed + `, skip: ["*_id", seq]`, `s/d {"a":{"id":1,"v":2},"seq":3}`, "d ~0s a_v=2"},
		{"a value may share the time's name", env + `, values: v`, `s/d {"ts":1741942801,"v":{"ts":4}}`, "d @1s ts=4"},
		{"no numbers", untimed, `s/d {"state":"online"}`, "ignored"},
		{"empty", untimed, `s/d `, "ignored"},
		{"another topic", untimed, `t/d 1`, "unmatched"},
		{"text in format value", untimed + ", format: value", `s/d online`, "ignored"},
		{"text is not JSON", untimed, `s/d online`, "refused: not valid JSON"},
		{"a malformed number", untimed, `s/d [{"a":1},{"a":1.2.3}]`, "refused: not valid JSON"},
		{"a tail", untimed, `s/d {"a":1}{"a":2}`, "refused: not valid JSON"},
		{"a trailing comma", untimed, `s/d {"a":1,}`, "refused: not valid JSON"},
	})
}

func TestEveryTruncationIsRefusedWhole(t *testing.T) {
	d := decoder(t, env, everything)
	for _, body := range []string{`{"ts":1741942801000,"a":1.5,"b":22}`, `[{"a":1,"s":"x"},{"a":{"b":[2,true]}}]`} {
		for size := 1; size < len(body); size++ {
			feed(d, "s/d "+body)
			if got := feed(d, "s/d "+body[:size]); !strings.HasPrefix(got, "refused") {
				t.Errorf("%s gives %s", body[:size], got)
			}
		}
	}
}

func TestKeysAndDevices(t *testing.T) {
	check(t, everything, []row{
		{"part of the labels", `topic: "{site}/{device}", key: [site]`, `a/d 1`, "a(a,d) ~0s value=1"},
		{"one key for all", untimed + `, key: []`, `s/d 1`, "(d) ~0s value=1"},
		{"a wildcard tells devices apart", `topic: "{site}/+/env"`, `a/d/env 1`, "a(a,d) ~0s value=1"},
		{"so does the rest", `topic: "s/#"`, `s/a/b 1`, "(a/b) ~0s value=1"},
		{"even when there is none", `topic: "{site}/#"`, `a 1`, "a(a,) ~0s value=1"},
		{"but not beside a device", `topic: "+/{device}"`, `gateway/d 1`, "d ~0s value=1"},
		{"from the payload, as written", `topic: s, key: [meta.n]`, `s {"meta":{"n":1e5},"a":1}`, "1e5 ~0s a=1"},
		{"a payload key gathers devices", untimed + `, key: [room]`, `s/d {"room":"007","a":1}`, "007(d,007) ~0s a=1"},
		{"a key with a dot in it", `topic: s, key: [a.b]`, `s {"a.b":"x","v":1}`, "x ~0s v=1"},
		{"a boolean key", `topic: s, key: [ok]`, `s {"ok":true,"a":true}`, "true ~0s a=1"},
		{"a missing key", `topic: s, key: [id]`, `s {"a":1}`, `refused: nothing usable at "id"`},
		{"spoils only its record", `topic: s, key: [id]`, `s [{"a":1},{"id":"x","a":2},{"a":3}]`, "x ~0s a=2"},
		{"an optional label", `topic: s, labels: [id, {name: ch, optional: true}]`, `s [{"id":1,"ch":2,"a":1},{"id":1,"a":2}]`, "1,2 ~0s a=1; 1, ~0s a=2"},
		{"a bare row", env, ` {"device":"d","ts":"1741942801","a":"2"}`, "d @1s a=2"},
		{"a bare row with no device", env, ` {"a":2}`, `refused: nothing usable at "device"`},
		{"excluded by its end", `topic: "s/{device...}", exclude: ["#/set"]`, `s/a/b/set 1`, "ignored"},
		{"excluded by part of a level", `topic: "s/{device...}", exclude: ["+/test*/#"]`, `s/test7 1`, "ignored"},
		{"not excluded", `topic: "s/{device...}", exclude: ["#/set", "+/test*/#"]`, `s/set/reset 1`, "set/reset ~0s value=1"},
	})
}

func TestRecords(t *testing.T) {
	const rows = `topic: s, records: d.rows, labels: [id, {name: field, path: n}], values: v, time: {field: t}, quality: {path: q, good: [ok]}`
	check(t, everything, []row{
		{"an array of readings", env, `s/d [{"ts":1741942801,"a":1},{"ts":1741942802,"a":2}]`, "d @1s a=1; d @2s a=2"},
		{"equal readings all count", untimed, `s/d [{"a":1},{"a":1}]`, "d ~0s a=1; d ~0s a=1"},
		{"pairs", `topic: "s/{device}", time: {field: "0"}`, `s/d [[1741942801,5],[1741942802,6]]`, "d @1s value_1=5; d @2s value_1=6"},
		{"devices as keys", `topic: s, records: "{device}", time: {field: ts}`, `s {"ts":1741942801,"x":{"a":1},"y":[{"a":2}]}`, "x @1s a=1; y @1s a=2"},
		{"rows join by device and time", rows,
			`s {"t":1741942801,"d":{"rows":[{"id":1,"n":"a","v":1},{"id":2,"n":"a","v":2},{"id":1,"n":"b","v":3,"q":"OK"},{"id":1,"n":"c","v":4,"q":"bad"},{"id":1,"n":"d","v":5,"t":1741942802}]}}`,
			"1 @1s a=1 b=3; 2 @1s a=2; 1 @2s d=5"},
		{"samples", env + `, samples: {interval: 10ms}`, `s/d {"ts":1741942801,"x":[1,null,3],"y":[4,5],"temp":9}`, "d @1s x=1 y=4 temp=9; d @1.01s y=5; d @1.02s x=3"},
		{"stamped at their end", env + `, samples: {interval_from: dt, unit: s, time_of: last}`, `s/d {"ts":1741942802,"dt":0.5,"x":[1,2],"y":[3]}`, "d @1.5s x=1; d @2s x=2 y=3"},
		{"a rate does not drift", env + `, samples: {rate_from: hz}`, `s/d {"ts":1741942801,"hz":3,"s":[[1],[2],[3],[4]]}`,
			"d @1s s_0=1; d @1.333333333s s_0=2; d @1.666666667s s_0=3; d @2s s_0=4"},
		{"a number named as a series is", env + `, samples: {rate: 1}`, `s/d {"ts":1741942801,"a_b":9,"a":{"b":[1,2]}}`, "d @1s a_b=1; d @1s a_b=9; d @2s a_b=2"},
		{"none is after its arrival", untimed + `, samples: {rate: 1}`, `s/d [1,2]`, "d ~-1s value=1; d ~0s value=2"},
		{"no interval", env + `, samples: {rate_from: hz}`, `s/d {"hz":0,"x":[1]}`, "refused: the samples have no usable interval"},
	})
}

func TestWantedNames(t *testing.T) {
	check(t, payload.Wanted{Numbers: []string{"t", "rssi", "id"}, Texts: []string{"mode"}}, []row{
		{"only those", untimed, `s/d {"t":1,"x":2,"mode":"eco","y":"z"}`, `d ~0s t=1 mode="eco"`},
		{"text alone is a reading", untimed, `s/d {"mode":"ON"}`, `d ~0s mode="ON"`},
		{"a path replaces the field of that name", untimed + `, fields: [{name: t, path: a.0.b}]`, `s/d {"t":1,"a":[{"b":2}]}`, `d ~0s t=2`},
		{"a path outside the values", untimed + `, values: v, fields: [t, {name: rssi, path: rx.0.rssi}]`, `s/d {"v":{"t":1},"rx":[{"rssi":-9}]}`, `d ~0s t=1 rssi=-9`},
		{"a path to a name from the topic", `topic: "{device}/{field...}", fields: [{name: t, path: a_b}]`, `d/a/b 1`, `d ~0s t=1`},
		{"asking overrides skip", untimed + `, skip: [id]`, `s/d {"id":4}`, `d ~0s id=4`},
		{"every sample has the texts", untimed + `, samples: {rate: 1}`, `s/d {"mode":"a","t":[1,2],"id":3}`, `d ~-1s t=1 mode="a"; d ~0s t=2 id=3 mode="a"`},
	})
}

func TestANameWithDotsIsAPath(t *testing.T) {
	check(t, payload.Wanted{Numbers: []string{"a.b", "pm2.5"}}, []row{
		{"nested or not", untimed, `s/d {"a":{"b":1},"pm2.5":2}`, "d ~0s a.b=1 pm2.5=2"},
	})
}

func TestARepeatAmongManyRowsStartsAnotherReading(t *testing.T) {
	got := feed(decoder(t, untimed, everything), "s/d ["+members(40, `{"f%d":1}`)+`,{"f30":2}]`)
	if !strings.HasSuffix(got, " f38=1 f39=1; d ~0s f30=2") {
		t.Errorf("got %s", got)
	}
}

func members(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string {
		return "s/d " + strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
	}
	check(t, everything, []row{
		{"size", untimed, "s/d " + strings.Repeat(" ", 1<<20) + "1", "refused: the message is larger than 1048576 bytes"},
		{"nesting at the limit", untimed, nested(32), "d ~0s " + strings.Repeat("a_", 31) + "a=1"},
		{"nesting past it", untimed, nested(33), "refused: the message is nested more than 32 deep"},
		{"brackets in text are no nesting", untimed, `s/d {"s":"\"` + strings.Repeat("[", 99) + `","a":1}`, "d ~0s a=1"},
		{"fields", untimed, "s/d {" + members(2001, `"f%d":1`) + "}", "refused: a reading has more than 2000 fields"},
		{"fields in rows", untimed, "s/d [" + members(2001, `{"f%d":1}`) + "]", "refused: a reading has more than 2000 fields"},
		{"values", untimed, "s/d [" + strings.Repeat("0,", 100_000) + "0]", "refused: the message has more than 100000 values"},
		{"a long name", untimed, `s/d {"` + strings.Repeat("n", 513) + `":1,"a":2}`, "d ~0s a=2"},
		{"long names", untimed, `s/d {"` + strings.Repeat("n", 500) + `":[` + strings.Repeat("null,", 9000) + `1]}`, "refused: the names"},
		{"a long label", untimed, "s/" + strings.Repeat("d", 4097) + " 1", "refused: the labels take more than 4096 bytes"},
	})
}

func TestSkipsAreCountedAndBounded(t *testing.T) {
	d := decoder(t, env, everything)
	for range 3 {
		outcome := d.Decode([]byte("s/d"), []byte(`{"ts":5,"a":1,"b":null,"c":"x"}`), 1, func(*stream.Reading) {})
		if outcome.Readings != 1 || outcome.Skipped != 2 || outcome.TimeFallbacks != 1 {
			t.Fatalf("outcome %+v", outcome)
		}
	}
	const want = "[{b null or empty 3} {c text that is not a number 3} {ts a time before 2001, from a clock that was not set, so the arrival time was used 3}]"
	if got := fmt.Sprint(d.Skips()); got != want {
		t.Errorf("got %s", got)
	}
	feed(d, "s/d {"+members(1000, `"n%d":null`)+"}")
	if skips := d.Skips(); len(skips) != 65 || skips[0].Name != "(others)" || skips[0].Count != 939 {
		t.Errorf("%d skips, the commonest %v", len(skips), skips[0])
	}
}

func TestSourceMistakesAreNamed(t *testing.T) {
	for keys, want := range map[string]string{
		`topic: s, format: value, key: [id]`:                          "key[0]: \"id\" is no label",
		`topic: s, key: [a, a]`:                                       "key[1]: \"a\" is listed twice",
		`topic: s, format: senml, time: {field: t}`:                   "time.field: format senml has no use",
		`topic: s, time: {unit: ms}`:                                  "time.field: without it",
		`topic: s, time: {field: t, layout: "YYYY-MM-DD"}`:            "time.layout: the layout does not give a year",
		`topic: s, time: {field: t, layout: "%Y-%m-%d %Q"}`:           "time.layout: %Q is not a directive",
		`topic: s, time: {field: t, layout: "%F %T+00:00"}`:           "write a directive for each part",
		`topic: s, time: {field: $.ts}`:                               "looks like JSONPath",
		`topic: s, samples: {interval: 1s, rate: 2}`:                  "samples: the spacing",
		`topic: s, samples: {interval_from: dt}`:                      "samples.unit: the interval's unit",
		`topic: s, quality: {path: q}`:                                "quality.good: no quality",
		`topic: s, format: csv, csv: {columns: [a, a]}`:               "csv.columns[1]",
		`topic: s, format: csv, csv: {separator: ";;"}`:               "csv.separator",
		`topic: s, exclude: ["a+"]`:                                   "exclude[0]",
		`topic: s, labels: [{name: a, first: 1}]`:                     "labels[0].first: there are no parts",
		`topic: "s/{device}", also: [{topic: "t/{other}"}]`:           "also[0].topic: its labels",
		`topic: "s/{device}", also: [{topic: "t/{device}", key: []}]`: "also[0].key",
	} {
		if _, err := load(keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", keys, err, want)
		}
	}
}

func TestEmptyRecordsCountWhereAskedFor(t *testing.T) {
	check(t, payload.Wanted{Numbers: []string{"a"}, Empty: true}, []row{
		{"another value", env, `s/d {"ts":1741942801,"b":1}`, "d @1s"},
		{"none", env, `s/d {"ts":1741942801,"b":[]}`, "d @1s"},
		{"records of one time", env, `s/d [{"ts":1741942801},{"ts":1741942801,"a":1},{"ts":1741942801}]`, "d @1s; d @1s a=1; d @1s"},
		{"rows of one reading", env + ", labels: [{name: field, path: n}], values: v", `s/d [{"ts":1741942801,"n":"b","v":2},{"ts":1741942801,"n":"a","v":1}]`, "d @1s a=1"},
		{"a line", "topic: s, format: line, labels: [d]", "s m,d=x b=1 1741942801", "x @1s"},
		{"a bare number", untimed, "s/d 5", "d ~0s"},
		{"a status", untimed + ", format: value", "s/d online", "ignored"},
		{"a status in quotes", untimed, `s/d "online"`, "ignored"},
	})
}

func TestTheWholeTopicAsALabel(t *testing.T) {
	check(t, everything, []row{
		{"alone", `topic: "s/#", topic_label: topic`, `s/a/b {"v":1}`, "s/a/b ~0s v=1"},
		{"beside others", `topic: "s/{device}", topic_label: topic, format: value`, `s/a 1`, "a,s/a ~0s value=1"},
		{"as the key", `topic: "s/{device}", topic_label: topic, key: [topic]`, `s/a {"v":1}`, "s/a(a,s/a) ~0s v=1"},
		{"from a column", `topic: "s/#", topic_label: topic`, ` {"topic":"s/a","v":1}`, "s/a ~0s v=1"},
	})
	if _, err := load(`topic: "s/{device}", topic_label: device`); err == nil || !strings.Contains(err.Error(), "another label") {
		t.Errorf("two labels of one name: %v", err)
	}
}
