package upstream

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"weir/internal/testing/rig"
	"weir/stream"
)

func with(r *stream.Result, name string, value stream.Value) *stream.Result {
	r.Fields = append(r.Fields, stream.Field{Name: name, Value: value})
	return r
}

func TestInfluxDBKeepsEachKind(t *testing.T) {
	db := rig.Influx(t)
	r := routeTo(t, "type: influxdb, url: '%s', database: sensors", db.URL)

	pieces := []string{"", `"`, `\`, "\n", "\r", "\t", "n", ",", "=", " ", "#", "%FF", "温\x00"}
	arrives := map[string]string{"a\xff": "a%FF", "21": "21", "x\" 1\nevil v=2 2\n": "x\" 1\nevil v=2 2\n"}
	for _, a := range pieces {
		for _, b := range pieces {
			for _, c := range pieces {
				arrives[a+b+c] = a + b + c
			}
		}
	}
	texts, names := slices.Sorted(maps.Keys(arrives)), slices.Sorted(maps.Keys(oddNames()))
	for i, text := range texts {
		// Odd names stand around the text, since a server must find its quotes among theirs.
		name := names[i%len(names)]
		point := with(minute(name, i, 1), name+"1", stream.Text(text))
		r.put(with(with(point, "text", stream.Text(text)), name+"2", stream.Float(1)))
	}
	r.send()
	rows := db.Query(`SELECT v_count, text FROM env`)
	if len(rows) != len(texts) || len(r.aside) > 0 || len(db.Query("SHOW MEASUREMENTS")) != 1 {
		t.Fatalf("%d points for %d texts; set aside %q", len(rows), len(texts), r.aside)
	}
	for i, row := range rows {
		if row["text"] != arrives[texts[i]] {
			t.Errorf("%q arrived as %#v", texts[i], row["text"])
		}
	}

	typed := with(with(minute("d1", 0, 1), "serial", stream.Integer(math.MaxInt64)), "open", stream.Boolean(true))
	typed.Measurement = "typed"
	r.send(typed)
	if got := db.Query("SELECT * FROM typed WHERE open = true")[0]; fmt.Sprint(got["serial"]) != "9223372036854775807" {
		t.Errorf("it holds %v", got)
	}
}

func TestVictoriaMetricsGetsNoNumberForText(t *testing.T) {
	vm := rig.VictoriaMetrics(t)
	r := routeTo(t, "type: victoriametrics, url: '%s'", vm.URL)
	onlyText := minute("d2", 0, 1)
	onlyText.Fields[0].Value = stream.Text("RUN")
	r.send(onlyText, with(with(minute("d1", 0, 7), "order", stream.Text("4711")), "open", stream.Boolean(true)))
	got := map[string]string{}
	rig.Eventually(t, "the point", func() bool {
		for _, s := range promQL(t, vm, `last_over_time({device!=""}[1h]) keep_metric_names`) {
			got[s.Metric["device"]+" "+s.Metric["__name__"]] = s.Value[1].String()
		}
		return len(got) >= 2
	})
	if want := map[string]string{"d1 env_v_count": "7", "d1 env_open": "1"}; !maps.Equal(got, want) || len(r.aside) > 0 {
		t.Errorf("it holds %v, with %q set aside", got, r.aside)
	}
}
