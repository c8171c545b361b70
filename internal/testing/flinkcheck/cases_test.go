//go:build flink

package flinkcheck

import "strings"

// job is a pipeline, and how Flink is to get it.
type job struct {
	name    string
	data    *dataSet
	sql     string   // both engines run this text
	keys    string   // or weir runs these keys, and Flink their export
	columns string   // with sql, the fields that give columns their types
	below   string   // the keys of a pipeline that feeds this one
	wait    bool     // Flink 2.2.0 loses rows in windows with an offset, unless they all fire when the input ends
	flags   []string // of weir export
}

func windowed(selected, function, rest string) string {
	return "SELECT window_start, window_end, " + selected + " FROM TABLE(" + function + ") " + strings.Replace(rest, "GROUP BY", "GROUP BY window_start, window_end", 1)
}

func queries(umts, ragged *dataSet) []job {
	const (
		all = "device, COUNT(*) AS n, SUM(round_trip_ms) AS total, AVG(round_trip_ms) AS mean, MIN(round_trip_ms) AS low, " +
			"MAX(round_trip_ms) AS high, STDDEV_SAMP(round_trip_ms) AS spread, PERCENTILE(round_trip_ms, 0.5) AS middle"
		on       = "(TABLE readings, DESCRIPTOR(rowtime), "
		byDevice = "GROUP BY, device"
		hourly   = "TUMBLE" + on + "INTERVAL '1' HOUR)"
	)
	older := func(function, lengths string) string {
		call := "(rowtime, " + lengths + ")"
		return "SELECT " + function + "_START" + call + " AS window_start, " + function + "_END" + call + " AS window_end, " + all +
			" FROM readings GROUP BY device, " + function + call
	}
	counted := []string{"device"}
	for i, condition := range []string{
		"a > 1 OR NOT b <= 2 AND a <> 0", "a NOT BETWEEN -1 AND b", "b NOT IN (1, 2)", `"mode" IN ('a', 'it''s', 'a"\b')`, `"mode" <> 'été'`,
		`"mode" LIKE 'a%'`, `"mode" NOT LIKE '_0!%' ESCAPE '!'`, `"mode" IS NULL`, "(a > b) IS NOT TRUE", "(a > b) IS FALSE", `"open"`, `"open" = FALSE`,
		"CASE b WHEN 1 THEN a WHEN 2 THEN -a END > 0", "COALESCE(a, b, 9) > 3", "NULLIF(b, 0) IS NULL", "IF(a > 0, a, b) > 1", "CAST(run AS DOUBLE) > 0",
		"LEAST(a, b) < GREATEST(a - 2, 0)", "ROUND(a) = CEIL(a)", "device LIKE 'pump%' AND run = '1'", "air.t > 0",
	} {
		condition = strings.NewReplacer(`"mode"`, "`mode`", `"open"`, "`open`").Replace(condition)
		counted = append(counted, "COUNT(*) FILTER (WHERE "+condition+") AS c"+string(rune('a'+i))+"_")
	}
	escapes := []string{"device"}
	for i, pattern := range []string{`'_0\%'`, `'50\%' ESCAPE '\'`, `'a\_%'`, `'%!%' ESCAPE '!'`, `'aauto' ESCAPE 'a'`, `'a"_b'`} {
		escapes = append(escapes, "COUNT(*) FILTER (WHERE `mode` LIKE "+pattern+") AS c"+string(rune('a'+i))+"_")
	}
	return []job{
		{name: "tumble", data: umts, sql: windowed(all, "TUMBLE"+on+"INTERVAL '1' SECOND)", byDevice)},
		{name: "tumble with offset, where and having", data: umts, wait: true, sql: windowed("run, AVG(round_trip_ms / content_length) AS per_byte",
			"TUMBLE"+on+"INTERVAL '5' SECOND, INTERVAL '-1.5' SECOND)", "WHERE device <> 'dev_7' AND seq > 10 GROUP BY, run HAVING MAX(round_trip_ms) > 250 AND COUNT(*) > 60")},
		{name: "hop", data: umts, sql: windowed(all, "HOP"+on+"INTERVAL '2' SECOND, INTERVAL '1' MINUTE)", byDevice)},
		{name: "cumulate", data: umts, sql: windowed(all, "CUMULATE"+on+"INTERVAL '5' SECOND, INTERVAL '1' MINUTE)", byDevice)},
		{name: "cumulate with offset", data: umts, wait: true, sql: windowed(all, "CUMULATE"+on+"INTERVAL '5' SECOND, INTERVAL '1' MINUTE, INTERVAL '7' SECOND)", byDevice)},
		{name: "session", data: umts, sql: windowed(all, "SESSION(TABLE readings PARTITION BY device, DESCRIPTOR(rowtime), INTERVAL '0.505' SECOND)", byDevice)},
		{name: "session of all, with where", data: umts, sql: windowed("COUNT(*) AS n", "SESSION"+on+"INTERVAL '1' SECOND)", "WHERE round_trip_ms > 250 GROUP BY")},
		{name: "older tumble", data: umts, sql: older("TUMBLE", "INTERVAL '10' SECOND")},
		{name: "older hop", data: umts, sql: older("HOP", "INTERVAL '7' SECOND, INTERVAL '30' SECOND")},
		{name: "older session", data: umts, sql: older("SESSION", "INTERVAL '0.51' SECOND")},
		{name: "conditions", data: ragged, sql: windowed(strings.Join(counted, ", "), hourly, byDevice)},
		{name: "values", data: ragged, sql: windowed("`mode`, SUM(a * b - -a / 4) AS x, MAX(`it's ``odd\"`) AS `Odd name`, AVG(air.t) AS t, COUNT(a) AS n, "+
			"MIN(SQRT(ABS(a)) + LN(b * b + 1) + POWER(b, 2) + EXP(b) + LOG10(a + 9) + FLOOR(a)) AS y", hourly, "WHERE `mode` IS NOT NULL GROUP BY, `mode`")},
		{name: "whole numbers", data: ragged, sql: windowed("device, AVG(CAST(IF(a > 1, 1, 0) AS DOUBLE)) AS share, SUM(IF(a > 1, 1, 0)) AS above, "+
			"SUM(MOD(CAST(a AS BIGINT), 4)) AS m, MIN(CAST(a * 3 AS BIGINT) % -5) AS r, PERCENTILE(CAST(a AS BIGINT), 0.5) AS middle, VAR_SAMP(a) AS v, VARIANCE(b) AS w",
			hourly, byDevice+" HAVING 1.0 * SUM(IF(a > 1, 1, 0)) / COUNT(*) > 0.3")},
		{name: "escapes", data: ragged, sql: windowed(strings.Join(escapes, ", "), hourly, byDevice)},
		{name: "counts of nothing", data: ragged, sql: windowed("device, COUNT(`mode`) AS modes, COUNT(a + b) AS sums, FIRST_VALUE(a) AS f", hourly, byDevice+" HAVING COUNT(b) = 0 OR COUNT(b) > 3")},
		{name: "typed columns and calculations", data: ragged, columns: "[{name: mode, type: text}, {name: big, type: integer}]",
			sql: windowed("device, MAX(big) AS high, SUM(big) AS total, LAST_VALUE(`mode`) AS latest, FIRST_VALUE(`mode`) FILTER (WHERE a > 0) AS warm, COUNT(`mode`) AS modes, "+
				"MAX(a) - MIN(a) AS spread, COUNT(*) - COUNT(b) AS lacking, COALESCE(SUM(b), 0) > 2 AS many, SUM(a) / COUNT(*) AS share",
				hourly, "WHERE big <> 9007199254740993 GROUP BY, device HAVING LAST_VALUE(`mode`) <> 'a'")},
		{name: "session through missing values", data: ragged, sql: windowed("run, device, MAX(a) AS high",
			"SESSION(TABLE readings PARTITION BY (run, device), DESCRIPTOR(rowtime), INTERVAL '30' MINUTE)", "GROUP BY, run, device HAVING MAX(a) IS NOT NULL")},
	}
}

func exports(umts, ragged *dataSet) []job {
	const all = "key: [device]\nfields: [round_trip_ms]\nweight: content_length\n" +
		"aggregates: [count, sum, mean, min, max, first, last, stddev, rms, weighted_mean, median, distinct]\n"
	const rules = `
fields:
  - {name: a, valid: {min: -5, max: 10}, ignore: [0.25]}
  - {name: warmth, path: air.t}
  - "it's ` + "`" + `odd\""
  - {name: b, expr: "b * 2"}
  - {name: ratio, expr: "a / b + 1 / 2", valid: {max: 5}}
  - {name: curve, expr: "sqrt(a) + log(b) + (a ** b ?? 0) + atan2(a, 2) - sin(a)"}
  - {name: whole, expr: "round(a) + int(a) * floor(a) - ceil(a) + a % 3 + min(a, b, 1) + -abs(a)"}
  - {name: test, expr: "a > b or not (b in 0..2)"}
  - {name: pick, expr: 'mode in ["a", "it''s", "a\"\\b"] ? 1 : mode == nil ? run : b ? nil : -1'}
  - {name: found, expr: '(mode contains "t") + 2 * (device startsWith "pump") + 4 * (mode endsWith "%") + 8 * (mode matches "^\\w.?$")'}
filter: 'mode != "été" or ratio > 0 and b not in [2, 4]'
aggregates: [sum, count]
window: {type: tumbling, size: 2h}
having: (a_max ?? 9) > 2 and count / 2 > 1
`
	const typed = `
fields:
  - {name: mode, type: text}
  - {name: big, type: integer}
  - {name: open, type: boolean}
  - {name: tenths, type: integer, expr: "a * 10", valid: {max: 100}}
  - {name: level, type: text, expr: 'a > 5 ? "high" : a > 0 ? (mode ?? "low") : nil'}
  - {name: both, type: boolean, expr: "open and b"}
filter: big != 9007199254740993
aggregates: [count, sum, mean, min, max, first, last]
compute:
  - {name: rate, expr: "tenths_sum / window_seconds + mode_distinct"}
  - {name: twice, type: integer, expr: "rate * 2000"}
  - {name: verdict, type: text, expr: 'open_max and level_last == "high" ? "busy" : mode_first'}
having: (rate ?? 0) < 4
`
	forwarded := []string{"--forwarded"}
	jobs := []job{
		{name: "tumbling", data: umts, keys: all + "window: {type: tumbling, size: 10s, offset: -2500ms}\ntrigger: {count: 5}"},
		{name: "sliding", data: umts, keys: all + "window: {type: sliding, size: 2m, slide: 5s, offset: 7s}"},
		{name: "sliding by no divisor", data: umts, keys: all + "window: {type: sliding, size: 101s, slide: 7s, offset: 1s}"},
		{name: "cumulate", data: umts, keys: all + "window: {type: cumulate, size: 1m, slide: 5s}"},
		{name: "session", data: umts, keys: all + "window: {type: session, gap: 505ms}\nallowed_lateness: 1s"},
		{name: "top", data: umts, flags: []string{"--fields", "seq,round_trip_ms,content_length"},
			keys: "window: {type: tumbling, size: 5s, offset: 1s}\ntop: {n: 3, by: content_length_max}\nhaving: round_trip_ms_mean < 300"},
		{name: "cascade", data: umts, below: "fields: [round_trip_ms, seq]\nfilter: seq > 5\nwindow: {type: tumbling, size: 10s}",
			keys: "key: [run]\nwindow: {type: tumbling, size: 1m}\naggregates: [mean, stddev]\noutput: {field_name: \"{aggregate} of {field}\"}"},
		{name: "no window", data: umts, keys: "fields: [round_trip_ms]\nfilter: round_trip_ms > 300\nwindow: {type: none}"},
		{name: "forwarded", data: umts, flags: forwarded, keys: all + "window: {type: tumbling, size: 10s}\ndedup: {}"},
		{name: "renamed variance", data: ragged, keys: "fields: [a, b]\naggregates: [variance, max]\nwindow: {type: tumbling, size: 6h}\n" +
			"output: {rename: [{from: variance, to: s2}, {from: b_max, to: peak}]}\nhaving: peak > 2"},
		{name: "local days", data: ragged, keys: "fields: [a]\nwindow: {type: tumbling, size: 1d, zone: Europe/Berlin, offset: 6h}"},
		{name: "local weeks", data: ragged, keys: "key: [mode]\nfields: [a]\nwindow: {type: sliding, size: 2w, slide: 1w, zone: Europe/Berlin}"},
		{name: "expressions", data: ragged, keys: rules},
		{name: "forwarded expressions", data: ragged, keys: rules, flags: forwarded},
		{name: "typed", data: ragged, keys: typed + "window: {type: tumbling, size: 2h}"},
		{name: "typed, forwarded", data: ragged, keys: typed + "window: {type: cumulate, size: 2h, slide: 1h}", flags: forwarded},
		{name: "of a query", data: ragged, keys: "labels: [{name: line, path: meta.line}]\nfields: [{name: t, path: air.t, valid: {max: 10}}]\nsql: " +
			windowed("line, AVG(t) AS mean, COUNT(*) AS n, SUM(a) FILTER (WHERE `mode` LIKE 'a%') AS some",
				"HOP(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '2' HOUR)", "WHERE b IS NULL OR b > 0 GROUP BY, line HAVING COUNT(b) <> 2")},
	}
	for _, time := range []string{"{field: s, unit: s}", "{field: us, unit: us}", "{field: ns, unit: ns}", "{field: s}", "{field: meta.ms}", "{field: us}", "{field: ns}"} {
		jobs = append(jobs, job{name: "by time " + time, data: ragged.timedBy(time), keys: "fields: [a]\nwindow: {type: tumbling, size: 5m}"})
	}
	return jobs
}
