package payload_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"weir/stream"
)

const referenceBody = `{"ts":1741942800123,"temperature":21.53,"humidity":48.2,"pressure":1013.25}`

// workload is a usual message of one format or shape.
type workload struct {
	name, keys, prelude, message string
	readings                     int
}

var workloads = []workload{
	{"reference", `topic: "sensors/{device}/env", time: {field: ts}`, "", "sensors/d17/env " + referenceBody, 1},
	{"json_field_path", `topic: "sensors/{device}/env", time: {field: ts}, fields: [{name: t, path: temperature}]`, "", "sensors/d17/env " + referenceBody, 1},
	{"json_nested_time", `topic: "sensors/{device}/env", time: {field: meta.ts}`, "",
		`sensors/d17/env {"meta":{"ts":1741942800123},"temperature":21.53,"humidity":48.2,"pressure":1013.25}`, 1},
	{"json_key_in_payload", `topic: s, key: [id], time: {field: ts}`, "", `s {"id":"d17",` + referenceBody[1:], 1},
	{"json_nested_local_time", "preset: tasmota, time: {zone: Europe/Berlin}", "",
		`tele/d/SENSOR {"Time":"2025-03-14T10:00:07","BME280":{"Temperature":21.5,"Humidity":48.2,"Pressure":1013.2},"Note":"\u00b0C"}`, 1},
	{"json_layout", `topic: s, time: {field: t, layout: "%d.%m.%Y %H:%M:%S"}`, "", `s {"t":"14.03.2025 10:00:07","a":21.5,"b":48.2,"c":1013.2}`, 1},
	{"json_200_fields", untimed, "", "s/d {" + members(200, `"field%d":21.5`) + "}", 1},
	{"json_100_readings", env, "", "s/d [" + members(100, `{"ts":1741942800%03d,"a":21.5,"b":48.2,"c":1013.2}`) + "]", 100},
	{"json_100_rows", "preset: kepware", "", `iotgateway {"values":[` + members(100, `{"id":"L.D.T%d","v":21.5,"q":true,"t":1741942808120}`) + "]}", 1},
	{"json_1000_samples", env + ", samples: {rate: 1000}", "", `s/d {"ts":1741942800,"x":[` + members(1000, "0.%d") + "]}", 1000},
	{"json_in_a_string", `topic: s, values: b, time: {field: b.ts}`, "", `s {"b":"{\"ts\":1741942800,\"a\":21.5}"}`, 1},
	{"json_parallel_arrays", env, "", `s/d {"battery":3,"ts":[` + members(100, "1741942800%03d") + `],"x":[` + members(100, "0.%d") + "]}", 100},
	{"value", "preset: shelly-gen1", "", "shellies/d/relay/0/power 58.37", 1},
	{"line", "preset: line-protocol", "", "lp/x air,device=d,floor=2 temperature=21.53,humidity=48i,fan=t 1741942800123456789", 1},
	{"csv", `topic: s, format: csv, csv: {columns: [ts, id, a, b, c]}, key: [id], time: {field: ts}`, "", `s 1741942800123,"d17",21.53,48.2,1013.25`, 1},
	{"cbor", env + ", format: cbor", "", "s/d " + unhex("a4 627473 1a67d3f011 6161 3863 6162 fa47c35000 6163 fb3ff199999999999a"), 1},
	{"senml_json", "preset: senml", "", `senml/x [{"bn":"d:","bt":1741942800,"n":"a","v":21.53},{"n":"b","v":48.2},{"n":"c","v":1013.25}]`, 1},
	{"senml_cbor", "preset: senml", "", "senml/x " + senmlCBOR, 2},
	{"sparkplug", "preset: sparkplug-b",
		"spBv1.0/g/DBIRTH/n/d " + metric(named("a"), alias(1), datatype(3)) + metric(named("b"), alias(2), datatype(3)) + metric(named("c"), alias(3), datatype(3)),
		"spBv1.0/g/DDATA/n/d " + sentAt + metric(alias(1), integer(21)) + metric(alias(2), integer(48)) + metric(alias(3), integer(1013)), 1},
}

// start returns a function that decodes the message once more.
func (w workload) start(t testing.TB) func() {
	d := decoder(t, w.keys, everything)
	feed(d, w.prelude)
	before, after, _ := strings.Cut(w.message, " ")
	topic, body, emit := []byte(before), []byte(after), func(*stream.Reading) {}
	now := arrival.UnixNano()
	return func() {
		if outcome := d.Decode(topic, body, now, emit); outcome.Readings != w.readings || outcome.TimeFallbacks > 0 {
			t.Fatalf("%s: %+v", w.name, outcome)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			decode := w.start(b)
			b.ReportAllocs()
			for b.Loop() {
				decode()
			}
		})
	}
}

// BenchmarkChangingKeys gives the parser no outline to reuse.
func BenchmarkChangingKeys(b *testing.B) {
	d, topic, emit := decoder(b, env, everything), []byte("s/d17"), func(*stream.Reading) {}
	bodies := [][]byte{[]byte(referenceBody), []byte(`{"ts":1741942800123,"voltage":231.53,"current":48.2,"frequency":50.01}`)}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if outcome := d.Decode(topic, bodies[i%2], 1, emit); outcome.Readings != 1 {
			b.Fatalf("%+v", outcome)
		}
	}
}

// BenchmarkReferenceByEncodingJSON is the yardstick.
func BenchmarkReferenceByEncodingJSON(b *testing.B) {
	body := []byte(referenceBody)
	var into struct{ TS, Temperature, Humidity, Pressure float64 }
	for b.Loop() {
		if err := json.Unmarshal(body, &into); err != nil {
			b.Fatal(err)
		}
	}
}

func TestNoFormatAllocates(t *testing.T) {
	for _, w := range workloads {
		decode := w.start(t)
		decode()
		decode()
		if allocations := testing.AllocsPerRun(50, decode); allocations > 0 {
			t.Errorf("%s allocates %v times a message", w.name, allocations)
		}
	}
}

func TestMemoryStaysBoundedUnderChurn(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	d := decoder(t, untimed, everything)
	before := heap()
	for i := range 50_000 {
		feed(d, fmt.Sprintf(`s/d%d {"flat%[1]d":1}`, i))
		feed(d, fmt.Sprintf(`s/d%d [{"a%[1]d":{"b":1},"text%[1]d":"x"}]`, i))
	}
	feed(d, "s/d ["+members(40_000, `{"a":%d}`)+"]")
	if grown := heap() - before; grown > 4<<20 {
		t.Errorf("the decoder holds %d bytes", grown)
	}
	runtime.KeepAlive(d)
}
