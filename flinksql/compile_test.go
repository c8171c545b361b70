package flinksql

import (
	"errors"
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"weir/expression"
)

const (
	minute   = " FROM TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE) "
	byWindow = " GROUP BY window_start, window_end"
)

var sensors = Table{Labels: []string{"site", "device"}}

func mustCompile(t *testing.T, text string) *Query {
	t.Helper()
	query, err := Compile(text, sensors)
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	return query
}

func TestWholeQuery(t *testing.T) {
	got := mustCompile(t, "\uFEFF-- power\r\nselect r.device, window_start AS since, avg(volts * amps) watts, /* raw */ MAX(r.`air temp`), count(*)\r\n"+
		"from table(tumble(table readings, descriptor(meta.ts), interval '1' minute)) as r\r\n"+
		"where volts > 0 group by window_start, window_end, window_time, device having min(amps) < 2 and watts > 1;\r\n")
	power := derivedName("volts * amps")
	want := &Query{
		TimeField: "meta.ts", Window: Window{Type: "tumbling", Size: time.Minute}, Key: []string{"device"}, Filter: "volts > 0",
		Fields: []Field{
			{Name: power, Expr: "volts * amps", Aggregates: []string{"mean"}}, {Name: "air temp", Aggregates: []string{"max"}},
			{Name: everyReading, Expr: "1", Aggregates: []string{"count"}}, {Name: "amps"},
		},
		Having:  "amps_min < 2 and watts > 1",
		Renames: []Rename{{power + "_mean", "watts"}, {everyReading + "_count", "count"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestWindows(t *testing.T) {
	const s, m, h = time.Second, time.Minute, time.Hour
	const from, tail = "SELECT SUM(v) FROM ", byWindow + ", device"
	for text, want := range map[string]Window{
		from + "TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' DAY, INTERVAL '-6' HOURS)" + tail:                                             {Type: "tumbling", Size: 24 * h, Offset: -6 * h},
		from + "TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1:30' HOUR TO MINUTE, -INTERVAL '0.25' SECOND)" + tail:                           {Type: "tumbling", Size: 90 * m, Offset: -s / 4},
		from + "TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1 02:03:04.5' DAY(2) TO SECOND(3))" + tail:                                       {Type: "tumbling", Size: 26*h + 3*m + 4500*time.Millisecond},
		from + "HOP(TABLE readings, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '14' DAYS)" + tail:                                             {Type: "sliding", Size: 336 * h, Slide: 10 * s},
		from + "HOP(SIZE => INTERVAL '1' HOUR, DATA => TABLE readings, SLIDE => INTERVAL '1' MINUTE, TIMECOL => DESCRIPTOR(ts))" + tail:           {Type: "sliding", Size: h, Slide: m},
		from + "CUMULATE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '1' HOUR, INTERVAL '5' SECOND)" + tail:                     {Type: "cumulate", Size: h, Slide: m, Offset: 5 * s},
		from + "SESSION(TABLE readings PARTITION BY device, DESCRIPTOR(ts), INTERVAL '5' MINUTES)" + tail:                                         {Type: "session", Gap: 5 * m},
		from + "SESSION(TABLE readings PARTITION BY (site, device), DESCRIPTOR(ts), INTERVAL '5' MINUTES)" + tail + ", site":                      {Type: "session", Gap: 5 * m},
		from + "SESSION(DATA => TABLE readings PARTITION BY site, device, TIMECOL => DESCRIPTOR(ts), GAP => INTERVAL '1' HOUR)" + tail + ", site": {Type: "session", Gap: h},
		"SELECT TUMBLE_START(ts, INTERVAL '60' SECOND), SUM(v) FROM readings GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)":                            {Type: "tumbling", Size: m},
		from + "readings GROUP BY device, HOP(ts, INTERVAL '7' SECOND, INTERVAL '1' MINUTE)":                                                      {Type: "sliding", Size: m, Slide: 7 * s},
		from + "readings GROUP BY SESSION(ts, INTERVAL '7' SECOND), device":                                                                       {Type: "session", Gap: 7 * s},
	} {
		if got := mustCompile(t, text); got.Window != want || got.TimeField != "ts" {
			t.Errorf("%s\ngives %+v by %q, want %+v", text, got.Window, got.TimeField, want)
		}
	}
}

func conditions() map[string]string {
	return map[string]string{
		"a = 1 OR b <> 2 AND NOT c >= 3":             "a == 1 or b != 2 and not (c >= 3)",
		"(a = 1 OR b = 2) AND c = 3":                 "(a == 1 or b == 2) and c == 3",
		"a - (b - c) * -d / (e * 2) > - -1e3":        "a - (b - c) * (-d) / (e * 2) > -(-1000)",
		"a NOT BETWEEN .5 AND 010":                   "not (a >= 0.5 and a <= 10)",
		`device IN ('it''s', 'a"\b')`:                `device in ["it's", "a\"\\b"]`,
		"a IS NOT NULL AND (b > 1) IS NOT TRUE":      "not (a == nil) and not ((b > 1) ?? false)",
		"open AND shut = FALSE":                      "open != 0 and (shut != 0) == false",
		"device LIKE 'a.!%_%' ESCAPE '!'":            `device matches "(?s)^a\\.%..*$"`,
		`device LIKE 'a\_%'`:                         `device matches "(?s)^a_.*$"`,
		`device LIKE '5\%' ESCAPE '\'`:               `device matches "(?s)^5%$"`,
		"MOD(CAST(a / 2 AS BIGINT), 3) = 7 % 2":      "int(a / 2) % 3 == 7 % 2",
		"CASE a WHEN 1 THEN 2 WHEN 3 THEN 4 END > 0": "(a == 1 ? 2 : a == 3 ? 4 : nil) > 0",
		"COALESCE(a, b + 1) > NULLIF(c, 0)":          "(a ?? (b + 1)) > (c == 0 ? nil : c)",
		"LN(GREATEST(a, 1)) < CAST(1 AS DOUBLE) / 2": "log(max(a, 1)) < 1 / 2",
		"`in` + `a``b` + x.y + température > 0":      "field(\"in\") + field(\"a`b\") + field(\"x.y\") + field(\"température\") > 0",
	}
}

func TestConditions(t *testing.T) {
	for condition, want := range conditions() {
		if got := mustCompile(t, "SELECT SUM(v)"+minute+"WHERE "+condition+byWindow).Filter; got != want {
			t.Errorf("%s\ngives %s\nwant  %s", condition, got, want)
		}
	}
}

// refusals has a ^ at the position that each refusal must name.
func refusals() map[string]string {
	sum, where := "SELECT SUM(v)", func(condition string) string { return "SELECT SUM(v)" + minute + "WHERE " + condition + byWindow }
	selecting := func(list string) string { return "SELECT " + list + minute + byWindow + ", device" }
	from := func(call string) string { return sum + " FROM " + call + byWindow }
	return map[string]string{
		"^":                                               "SELECT is expected",
		"^INSERT INTO t SELECT 1":                         "keep only the SELECT",
		selecting("^*"):                                   "list the grouped columns",
		selecting("^device"):                              "no aggregate",
		selecting("SUM(v),\n  ^site"):                     "neither grouped",
		selecting("device AS ^d, SUM(v)"):                 "keeps its label's name",
		selecting("MAX(v) - ^v AS spread"):                "calculated from aggregates",
		selecting("^ROUND(AVG(v))"):                       "needs a name",
		selecting("^AVG(v * 2)"):                          "needs a name",
		selecting("AVG(v) a, ^AVG(v) b"):                  "twice",
		selecting("AVG(v) a, MAX(v) ^a"):                  "another result",
		selecting("AVG(v) AS ^device"):                    "name of a key",
		selecting("^VAR_POP(v)"):                          "no such function",
		selecting("^COUNT(DISTINCT v)"):                   "APPROX_COUNT_DISTINCT",
		selecting("^SUM(DISTINCT v)"):                     "remove DISTINCT",
		selecting("PERCENTILE(v, ^0.95)"):                 "only the median",
		selecting("MAX(^device)"):                         "this is text",
		selecting("MAX(^ts)"):                             "no value",
		selecting("MAX(^SUM(v)) m"):                       "single reading",
		selecting("SUM(v) ^OVER w"):                       "OVER is not supported",
		selecting("SUM(v), ^SUM()"):                       "1 argument",
		selecting("SUM(v)") + " ^ORDER BY 1":              "top",
		selecting("SUM(v)") + "; ^SELECT 1":               "one SELECT",
		selecting("SUM(v)") + ", ^ts":                     "part of the key",
		selecting("SUM(v)") + " HAVING ^v > 1":            "move its condition to WHERE",
		selecting("SUM(v)") + " HAVING COUNT(*) ^/ 2 > 1": "remainder",
		selecting("SUM(v) b_max") + " HAVING ^MAX(b) > 1": "another result",
		where(`'é' = ^"d1"`):                              "single quotes",
		where("device = ^3"):                              "labels are text",
		where("^COALESCE(a, 'x') = 'x'"):                  "no text",
		where("^COALESCE(a, b) LIKE 'x'"):                 "no text",
		where("device ^< 'm'"):                            "in order",
		where("^'a' = 'b'"):                               "with a column",
		where("v ^== 3"):                                  "compares with =",
		where("v = ^NULL"):                                "IS NULL",
		where("v ^+ 1"):                                   "a condition is needed",
		where("v > ^1e999"):                               "too large",
		where("v = ^'open"):                               "never closed",
		where("v > 1 ^/* why"):                            "never ends",
		where("CAST(v AS ^INT) > 1"):                      "DOUBLE",
		where(strings.Repeat("(", MaxNesting) + "^" + strings.Repeat("(", 5000)):                               "nested",
		where(strings.Repeat("NOT ", MaxNesting) + "^NOT a"):                                                   "nested",
		strings.Repeat(" ", MaxLength) + "^x":                                                                  "longer than",
		sum + " FROM ^readings GROUP BY device":                                                                "no window",
		sum + minute + "^GROUP BY window_start":                                                                "both window_start and window_end",
		sum + minute + "^JOIN t":                                                                               "one table",
		from("TUMBLE(TABLE ^sensors, DESCRIPTOR(ts), INTERVAL '1' DAY)"):                                       "only table",
		from("TUMBLE(TABLE readings, DESCRIPTOR(ts)^)"):                                                        "SIZE",
		from("TUMBLE(TABLE readings, DESCRIPTOR(^site), INTERVAL '1' DAY)"):                                    "no reading's time",
		from("TUMBLE(TABLE readings, DESCRIPTOR(ts), ^1m)"):                                                    "INTERVAL '1' MINUTE",
		from("TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL ^1 DAY)"):                                        "quotes",
		from("TUMBLE(TABLE readings, DESCRIPTOR(ts), ^INTERVAL '0' DAY)"):                                      "length of time",
		from("TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL ^'1.5' HOUR)"):                                   "whole number",
		from("TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL ^'999999' DAY)"):                                 "100 years",
		from("TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' ^MONTH)"):                                    "months",
		from("TUMBLE(TABLE readings, DESCRIPTOR(ts), ^GAP => INTERVAL '1' DAY)"):                               "once each",
		from("HOP(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' DAY, ^INTERVAL '1' HOUR)"):                      "swap",
		from("^SESSION(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' DAY)") + ", device":                        "PARTITION BY",
		"SELECT ^TUMBLE_END(ts, INTERVAL '2' DAY), SUM(v) FROM readings GROUP BY TUMBLE(ts, INTERVAL '1' DAY)": "not the window",
	}
}

// Flink 2.2.0 answers these as weir would not, or refuses them.
func refusalsForFlinksSake() map[string]string {
	where := func(condition string) string { return "SELECT SUM(v)" + minute + "WHERE " + condition + byWindow }
	selecting := func(list string) string { return "SELECT " + list + minute + byWindow }
	const whole, decimal = "IF(v > 0, 1, 0)", "IF(v > 0, 1.0, 0)"
	return map[string]string{
		selecting("^AVG(" + whole + ") a"):                                                    "AVG(CAST(",
		selecting("^AVG(" + decimal + ") a"):                                                  "six places",
		selecting("^STDDEV_SAMP(CASE WHEN v > 0 THEN 1 END) a"):                               "STDDEV_SAMP(CAST(",
		selecting("^VAR_SAMP(CAST(v AS BIGINT)) a"):                                           "whole numbers",
		selecting("SUM(v)") + " HAVING ^AVG(-ABS(" + whole + ")) < 0":                         "whole numbers",
		selecting("SUM(v)") + " HAVING SUM(" + whole + ") ^/ COUNT(*) > 0.5":                  "remainder",
		selecting("MAX("+whole+") m") + " HAVING m ^/ 2 > 0":                                  "remainder",
		selecting("SUM(v)") + " HAVING SUM(" + decimal + ") ^/ COUNT(*) > 0.5":                "six places",
		selecting("SUM(CAST("+whole+" AS DOUBLE)) s") + " HAVING SUM(" + whole + ") ^/ 2 > 0": "remainder",
		where("v ^% 2 = 0"):                     "BIGINT",
		where("^MOD(v, 2) = 0"):                 "BIGINT",
		where("CAST(v AS BIGINT) ^% 0.1 = 0"):   "whole numbers",
		where("CAST(v AS BIGINT) ^/ 2 = 0"):     "remainder",
		where("CAST(^device AS BIGINT) = 0"):    "this is text",
		where(`device LIKE ^'50\%'`):            "add ESCAPE",
		where(`device LIKE ^'_\b'`):             "escapes only",
		where(`device LIKE ^'a!b' ESCAPE '!'`):  "escapes only",
		where(`device LIKE ^'a\b' ESCAPE '!'`):  "match a backslash",
		where(`device LIKE ^'a\\b' ESCAPE '\'`): "match a backslash",
	}
}

func TestRefusalsNameThePosition(t *testing.T) {
	all := refusals()
	maps.Copy(all, refusalsForFlinksSake())
	for marked, want := range all {
		before, after, _ := strings.Cut(marked, "^")
		lines := strings.Split(before, "\n")
		line, column := len(lines), len([]rune(lines[len(lines)-1]))+1
		var got *Error
		if _, err := Compile(before+after, sensors); !errors.As(err, &got) || got.Line != line || got.Column != column || !strings.Contains(got.Message, want) {
			t.Errorf("%.200s\ngives %v\nwant  line %d, column %d: %s", marked, err, line, column, want)
		}
	}
}

func TestRepeatedOperandsCannotExplode(t *testing.T) {
	condition := strings.Repeat("NULLIF(", 30) + "a" + strings.Repeat(", 1)", 30) + " > 0"
	if _, err := Compile("SELECT SUM(v)"+minute+"WHERE "+condition+byWindow, sensors); err == nil || !strings.Contains(err.Error(), "longer than") {
		t.Errorf("got %v, want a refusal for its length", err)
	}
}

func FuzzCompile(f *testing.F) {
	for marked := range refusals() {
		f.Add(strings.ReplaceAll(marked[:min(len(marked), 300)], "^", ""))
	}
	for condition := range conditions() {
		f.Add("SELECT device, COUNT(*) FILTER (WHERE " + condition + ") n" + minute + "WHERE " + condition + byWindow + ", device HAVING MAX(a) > n")
	}
	f.Fuzz(func(t *testing.T, text string) {
		query, err := Compile(text, sensors)
		var refused *Error
		switch {
		case errors.As(err, &refused):
			if lines := strings.Split(text, "\n"); refused.Line > len(lines) || refused.Column > len(lines[refused.Line-1])+1 {
				t.Fatalf("the position is outside the query: %v", err)
			}
		case query.Window.Size <= 0 && query.Window.Gap <= 0 || len(query.Fields) == 0:
			t.Fatalf("no window or no field: %+v", query)
		default:
			sources := []string{query.Filter, query.Having}
			for _, f := range query.Fields {
				sources = append(sources, f.Expr)
			}
			for _, source := range sources {
				if _, err := expression.Compile(source); source != "" && err != nil {
					t.Fatalf("%s is no expression: %v", source, err)
				}
			}
		}
	})
}
