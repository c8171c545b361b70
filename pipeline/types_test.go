package pipeline_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/payload"
	"weir/results"
	"weir/stream"
)

// written gives what a database holds of some results, as sorted line protocol with times since the epoch.
func written(t *testing.T, emitted []stream.Result) string {
	points := map[string]*stream.Result{}
	for _, r := range emitted {
		id := fmt.Sprint(r.Measurement, r.Key, r.Point)
		if old := points[id]; old != nil {
			fresh := stream.Reading{Fields: r.Fields}
			r.Fields = append(slices.DeleteFunc(old.Fields, func(f stream.Field) bool { return fresh.Index(f.Name) >= 0 }), r.Fields...)
		}
		points[id] = &r
	}
	var lines []string
	for r := range maps.Values(points) {
		line, err := new(results.LineEncoder).Append(nil, r)
		must(t, err)
		if end := strings.LastIndexByte(string(line), ' '); end >= 0 {
			lines = append(lines, fmt.Sprintf("%s %v", line[:end], time.Duration(int64(r.Point)-epoch)))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// typedCase is pipelines, a line for each message on the topic a, the points that they leave, and what is reported as skipped.
// In a message, @12 is the time 12 seconds after the epoch.
type typedCase struct{ name, pipelines, messages, want, skipped string }

func unindent(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\t", "") }

func (b *bench) sendAll(messages string) {
	for line := range strings.SplitSeq(unindent(messages), "\n") {
		if before, rest, timed := strings.Cut(line, "@"); timed {
			var seconds int64
			_, err := fmt.Sscan(rest, &seconds)
			must(b.t, err)
			line = fmt.Sprint(before, epoch/1e9+seconds) + strings.TrimLeft(rest, "0123456789")
		}
		b.send([]byte("a " + line))
	}
}

func checkTyped(t *testing.T, cases []typedCase) {
	for _, tc := range cases {
		for _, storage := range []storage{inMemory, restarting, evicting} {
			t.Run(tc.name+"/"+storage.String(), func(t *testing.T) {
				b := newBench(t, settingsOf(t, strings.Split(unindent(tc.pipelines), "\n")...), storage)
				var skipped []string
				b.graph.OnFirstSkip(func(_ string, s payload.Skip) { skipped = append(skipped, s.Name+": "+s.Reason) })
				b.sendAll(tc.messages)
				b.graph.Finish()
				if got := written(t, b.results); got != unindent(tc.want) {
					t.Errorf("got\n%s\nwant\n%s", got, unindent(tc.want))
				}
				got := strings.Join(skipped, "\n")
				if storage == inMemory && (!strings.Contains(got, tc.skipped) || tc.skipped == "" && got != "") {
					t.Errorf("skipped %q, want %q", got, tc.skipped)
				}
			})
		}
	}
}

const (
	onA         = "topic: a, time: {field: ts}, watermark: {out_of_orderness: 0s}, "
	eachMinute  = onA + "window: {type: tumbling, size: 1m}, "
	eachReading = onA + "window: {type: none}, "
)

func TestTypedFields(t *testing.T) {
	checkTyped(t, []typedCase{
		{"integers are exact", eachMinute + "fields: [{name: n, type: integer, aggregates: [sum, min, max, first, last, increase, difference, distinct, mean]}]", `
			{"ts":@1,"n":9007199254740993}
			{"ts":@3,"n":"9007199254740997"}
			{"ts":@2,"n":9007199254740994.0}
			{"ts":@4,"n":1.5}
			{"ts":@5,"n":9223372036854775808}`,
			"p n_sum=27021597764222984i,n_min=9007199254740993i,n_max=9007199254740997i,n_first=9007199254740993i,n_last=9007199254740997i," +
				"n_increase=4i,n_difference=4i,n_distinct=3i,n_mean=9.007199254740994e+15 0s", "n: not a whole number"},
		{"a rise of any size, and one across a wrap", eachMinute + "aggregates: [increase], fields: [{name: n, type: integer}, {name: w, type: integer, counter: {wrap: 9223372036854775808}}]", `
			{"ts":@1,"n":0,"w":9223372036854775805}
			{"ts":@2,"n":9223372036854775807,"w":4}`,
			"p n_increase=9223372036854775807i,w_increase=7i 0s", ""},
		{"a sum may pass 64 bits on its way, and is left out if it ends there", eachMinute + "aggregates: [sum, count], fields: [{name: n, type: integer}]", `
			{"ts":@1,"n":9223372036854775807}
			{"ts":@2,"n":9223372036854775807}
			{"ts":@3,"n":-9223372036854775808}
			{"ts":@61,"n":9223372036854775807}
			{"ts":@62,"n":1}`, `
			p n_count=2i 1m0s
			p n_sum=9223372036854775806i,n_count=3i 0s`, ""},
		{"booleans", eachMinute + "fields: [{name: b, type: boolean, aggregates: [sum, mean, min, max, last, time_in, transitions]}]", `
			{"ts":@0,"b":true}
			{"ts":@10,"b":"OFF"}
			{"ts":@20,"b":2}
			{"ts":@30,"b":0}
			{"ts":@45,"b":1}`,
			"p b_sum=2i,b_mean=0.5,b_min=false,b_max=true,b_last=true,b_time_in_false=35,b_time_in_true=25,b_transitions=2i 0s", "b: not true, false"},
		{"text has those of the pipeline's aggregates that apply", eachMinute + "aggregates: [mean, count, distinct, first, last], fields: [{name: s, type: text}]", `
			{"ts":@1,"s":"1.10"}
			{"ts":@2,"s":1.10}
			{"ts":@3,"s":"say \"no\", \\ x=1"}
			{"ts":@4,"s":"` + strings.Repeat("x", 1025) + `"}`,
			`p s_count=3i,s_distinct=2i,s_first="1.10",s_last="say \"no\", \\ x=1" 0s`, "s: text of more than 1024 bytes"},
		{"a state crosses windows, and ends when it is unavailable", eachMinute + "fields: [{name: s, type: text, aggregates: [time_in, transitions]}]", `
			{"ts":@20,"s":"RUN"}
			{"ts":@70,"s":"unavailable"}
			{"ts":@80,"s":"RUN"}
			{"ts":@100,"s":"NO PARTS"}`, `
			p s_time_in_NO\ PARTS=20,s_time_in_RUN=30,s_transitions=1i 1m0s
			p s_time_in_RUN=40,s_transitions=0i 0s`, ""},
		{"a state that a correction removes is written as 0", eachMinute + "fields: [{name: s, type: integer, aggregates: [time_in, transitions]}]", `
			{"ts":@0,"s":100}
			{"ts":@90,"s":-2}
			{"ts":@150,"s":-2}
			{"ts":@45,"s":-2}`, `
			p s_time_in_-2=15,s_time_in_100=45,s_transitions=1i 0s
			p s_time_in_-2=60,s_time_in_100=0,s_transitions=0i 1m0s
			p s_time_in_-2=60,s_transitions=0i 2m0s`, ""},
		{"a withdrawn result has 0 for each state", eachMinute + "types: keep, aggregates: [time_in, sum], having: count == 1", `
			{"ts":@0,"s":"RUN","b":true}
			{"ts":@60,"v":1}
			{"ts":@61,"v":1}
			{"ts":@30,"v":1}`,
			"p s_time_in_RUN=0,b_time_in_true=0,b_sum=0i,v_sum=0,superseded=true 0s", ""},
		{"hold keeps the type", eachMinute + "hold: 2m, types: keep, aggregates: [last, sum, count], fields: [s, {name: n, type: integer}]", `
			{"ts":@0,"s":"RUN","n":9007199254740993}
			{"ts":@120,"s":"STOP"}`, `
			p s_last="RUN",s_count=0i,n_last=9007199254740993i,n_sum=0i,n_count=0i 1m0s
			p s_last="RUN",s_count=1i,n_last=9007199254740993i,n_sum=9007199254740993i,n_count=1i 0s
			p s_last="STOP",s_count=1i 2m0s`, ""},
		{"expressions read and give every type", eachMinute + `filter: "mode != 'test' and id != 9007199254740993", having: "state_last == 'STOP'", aggregates: [last], ` +
			`fields: [{name: id, type: integer}, {name: state, type: text, expr: "watts > 5 ? 'RUN' : 'STOP'"}, {name: tenths, type: integer, expr: "watts * 10"}], ` +
			`compute: [{name: running, expr: "state_time_in_RUN / window_seconds"}, {name: jammed, expr: state_time_in_JAM}, {name: serial, type: integer, expr: id_last}, ` +
			`{name: verdict, type: text, expr: "running > 0.2 ? 'busy' : state_last"}, {name: idle, type: boolean, expr: "running == 0"}]`, `
			{"ts":@0,"mode":"auto","id":1,"watts":9}
			{"ts":@15,"mode":"auto","id":9007199254740992,"watts":0.7}
			{"ts":@20,"mode":"auto","id":9007199254740995}
			{"ts":@30,"mode":"test","id":1,"watts":9}
			{"ts":@40,"mode":"auto","id":9007199254740993,"watts":9}
			{"ts":@60,"mode":"auto","id":1,"watts":9}`,
			`p id_last=9007199254740995i,state_last="STOP",tenths_last=7i,running=0.25,jammed=0,serial=9007199254740995i,verdict="busy",idle=false 0s`, ""},
		{"a cascade keeps types and states", eachMinute + `upstreams: [], aggregates: [count], fields: [{name: s, type: text}, {name: n, type: integer}]
			from: p, window: {type: tumbling, size: 2m}, aggregates: [last, sum, time_in, transitions], output: {rename: [{from: s_time_in_A, to: in_a}]}`, `
			{"ts":@0,"s":"A","n":9007199254740993}
			{"ts":@90,"s":"B","n":2}`, `
			p s_count=1i,n_count=1i 0s
			p s_count=1i,n_count=1i 1m0s
			pp s_last="B",in_a=90,s_time_in_B=30,s_transitions=1i,n_last=2i,n_sum=9007199254740995i,n_time_in_2=30,n_time_in_9007199254740993=90,n_transitions=1i 0s`, ""},
		{"a sequence is exact, though its field is a float", eachMinute + "dedup: {sequence: seq}, aggregates: [count, last]", `
			{"ts":@1,"seq":9007199254740992}
			{"ts":@1,"seq":9007199254740993}
			{"ts":@1,"seq":"9007199254740993"}`,
			"p seq_count=2i,seq_last=9.007199254740992e+15 0s", ""},
		{"text alone is told from its repeats", eachReading + "dedup: {keep: 8, unchanged: true}, fields: [{name: a, type: text}, {name: b, type: text}]", `
			{"ts":@1,"a":"x"}
			{"ts":@1,"b":"x"}
			{"ts":@1,"a":"x"}`, `
			p a="x" 1s
			p b="x" 1.000000001s`, ""},
		{"without types, all is as it was", eachReading + `filter: "s != 'x'"`, `
			{"ts":@1,"b":true,"n":9007199254740993,"on":"ON","s":"RUN"}`,
			"p b=1,n=9.007199254740992e+15,on=1 1s", ""},
	})
}

func TestKeptTypes(t *testing.T) {
	const lines = "topic: a, format: line, types: keep, watermark: {out_of_orderness: 0s}, "
	checkTyped(t, []typedCase{
		{"a field keeps its first type", eachReading + "types: keep", `
			{"ts":@1,"b":true,"n":5,"s":"1.10","t":"unavailable"}
			{"ts":@2,"b":"OFF","n":"fault","s":7,"t":21.5}`, `
			p b=false,t=21.5 2s
			p b=true,n=5,s="1.10" 1s`, "n: not a number, as the field's earlier values were"},
		{"cells have no types of their own", eachReading + "types: keep, format: csv, csv: {columns: [ts, n, b, s]}", `
			@1 ,5,true,ON
			@2 ,5.5,false,007
			@3 ,6,,`, `
			p n=5,b=true,s="ON" 1s
			p n=5.5,b=false,s="007" 2s
			p n=6 3s`, "null or empty"},
		{"lines pass through", lines + "window: {type: none}", `
			cpu\,x,b=2,a=x\ y\=\, n=9007199254740993i,f=1,ok=t,s="a \"b\"",series="" @1
			cpu\,x,a=x\ y\=\,,b=2 up=5u @1
			mem n=1.5 @1
			mem n=2i,s="unknown" @2
			cpu\,x n=1.5,f=2 @3`, `
			cpu\,x f=2 3s
			cpu\,x,a=x\ y\=\,,b=2 n=9007199254740993i,f=1,ok=true,s="a \"b\"",series="",up=5i 1s
			mem n=1.5 1s
			mem n=2,s="unknown" 2s`, "n: not a whole number"},
		{"tags stay tags in windows", lines + `window: {type: tumbling, size: 1m}, aggregates: [max], topic_label: topic
			from: p, window: {type: tumbling, size: 1h}, key: [series], aggregates: [sum], output: {measurement: "{_measurement}_1h"}`, `
			cpu,a=1,topic=t n=1i @1
			cpu,topic=t,a=1 n=2i @2
			mem,topic=a n=3i @3`, `
			cpu_1h,a=1,topic=t n_sum=3i 0s
			mem_1h,topic=a n_sum=3i 0s
			p,a=1,key_topic=a,measurement=cpu,topic=t n_max=2i 0s
			p,measurement=mem,topic=a n_max=3i 0s`, ""},
		{"a measurement names a label", eachReading + `labels: [kind], output: {measurement: "env_{kind}"}, types: keep`, `
			{"ts":@1,"kind":"door","v":true}
			{"ts":@1,"kind":"probe","v":4.5}`, `
			env_door,kind=door v=true 1s
			env_probe,kind=probe v=4.5 1s`, ""},
	})
}

func TestGlobsAndDirections(t *testing.T) {
	checkTyped(t, []typedCase{
		{"a name goes before a glob, and a glob before the next", eachMinute + `aggregates: [max], skip: [t_raw], having: t_1_min > 0, ` +
			`fields: [{name: "t_*", valid: {max: 80}}, {name: "*_state", type: text, aggregates: [last]}, {name: t_oven, aggregates: [min]}, {name: "*_n", aggregates: [increase], counter: {wrap: 10}}]`, `
			{"ts":@1,"t_1":20,"t_oven":200,"t_raw":1,"t_state":3,"pump_state":"RUN","rssi":-60,"c_n":9}
			{"ts":@2,"t_1":85,"c_n":1}`,
			`p t_oven_min=200,t_1_max=20,t_state_max=3,pump_state_last="RUN",c_n_increase=2 0s`, ""},
		{"directions", eachMinute + "aggregates: [circular_mean]", `
			{"ts":@1,"north":350,"west":-80,"none":90}
			{"ts":@2,"north":10,"west":620,"none":270}`,
			"p north_circular_mean=0,west_circular_mean=270 0s", ""},
	})
}

func TestStatesPastTheCapShareOneField(t *testing.T) {
	b := newBench(t, settingsOf(t, eachMinute+"fields: [{name: s, type: text, aggregates: [time_in]}]"), restarting)
	b.sendAll(`{"ts":@0,"s":"` + strings.Repeat("x", 65) + `"}`)
	for second := 1; second < 60; second++ {
		b.sendAll(fmt.Sprintf(`{"ts":@%d,"s":"order %[1]d"}`, second))
	}
	b.graph.Finish()
	result, total := stream.Reading{Fields: b.results[0].Fields}, 0.0
	for _, f := range result.Fields {
		total += f.Value.Float()
	}
	if len(result.Fields) != 33 || total != 60 || result.Value("s_time_in_other_states") != stream.Float(28) {
		t.Errorf("%v seconds in %v", total, result.Fields)
	}
}

func TestAnEditOfATypeAppliesToOpenWindows(t *testing.T) {
	job := func(kind string) configs.Job {
		return settingsOf(t, eachMinute+"aggregates: [count, sum, last, increase], fields: [{name: v, type: "+kind+"}]")
	}
	b := newBench(t, job("float"), restarting)
	for i, kind := range []string{"integer", "float", "text", "integer"} {
		b.sendAll(fmt.Sprintf(`{"ts":@%d,"v":%d}`, 60*i, 10*i+1))
		b.reconfigure(job(kind))
		b.sendAll(fmt.Sprintf(`{"ts":@%d,"v":%d}`, 60*i+1, 10*i+3))
	}
	b.graph.Finish()
	want := `
		p v_count=1i 2m0s
		p v_count=1i,v_sum=33i,v_last=33i,v_increase=0i 3m0s
		p v_count=2i,v_sum=24,v_last=13,v_increase=10 1m0s
		p v_count=2i,v_sum=4i,v_last=3i,v_increase=2i 0s`
	if got := written(t, b.results); got != unindent(want) {
		t.Errorf("got\n%s", got)
	}
}

func TestAHubKeepsItsGatewaysTypes(t *testing.T) {
	const aggregates = "aggregates: [sum, last, increase, time_in, transitions]"
	hub := newBench(t, settingsOf(t, `topic: "fleet/+", format: accumulators, key: [], window: {type: tumbling, size: 2m}, `+aggregates), restarting)
	for i, messages := range []string{`
		{"ts":@0,"s":"A","n":9007199254740993}
		{"ts":@90,"s":"B","n":9007199254740993}
		{"ts":@130,"s":"B"}
		{"ts":@30,"s":"B"}`, `
		{"ts":@100,"s":"C","n":9007199254740993}
		{"ts":@110,"n":9007199254740994}`} {
		job := settingsOf(t, eachMinute+"fields: [{name: s, type: text}, {name: n, type: integer}], "+aggregates)
		job.Needs = []configs.Needs{{Accumulators: true}}
		gateway := newBench(t, job, restarting)
		gateway.origin = fmt.Sprint("gateway", i)
		gateway.open()
		gateway.sendAll(messages)
		gateway.graph.Finish()
		for _, r := range gateway.results {
			must(t, hub.merge(r.Accumulators))
			hub.stepped()
		}
	}
	hub.graph.Finish()
	want := `p s_last="C",s_time_in_A=30,s_time_in_B=90,s_time_in_C=20,s_transitions=1i,` +
		`n_sum=36028797018963973i,n_last=9007199254740994i,n_increase=1i,n_time_in_9007199254740993=130,n_time_in_9007199254740994=10,n_transitions=1i 0s`
	if got := written(t, hub.results); !strings.Contains(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
