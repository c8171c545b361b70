package configs_test

import (
	"strings"
	"testing"
)

func TestMistakesInAlarms(t *testing.T) {
	const (
		window = "window: {type: tumbling, size: 1m}, "
		warm   = "alarms: [{name: a, raise: 't > 8'}]"

		openAsNumber = `fields: [{name: door, expr: 'door == "open"'}`
	)
	for _, tc := range []struct{ pipeline, upstream, want string }{
		{"alarms: [{name: a}]", "", "alarms[0].raise: a condition is needed"},
		{"alarms: [{name: a, raise: 't >'}]", "", "alarms[0].raise: "},
		{"alarms: [{name: a, raise: 'device == 1'}]", "", "alarms[0].raise: it reads no field"},
		{"alarms: [{name: a, silent: 1m}, {name: a, silent: 2m}]", "", "alarms[1].name: there are two alarms"},
		{"alarms: [{name: a, silent: 1m, for: 1m}]", "", "alarms[0].for: silent is the whole condition"},
		{"alarms: [{name: a, silent: 0s}]", "", "alarms[0].silent: 0s is too short"},
		{"alarms: [{name: a, silent: 1m, message: '{devce} is dead'}]", "", `alarms[0].message: a silent device has no values, so {devce} would be empty; did you mean "device"?`},
		{"alarms: [{name: a, silent: 1m, upstreams: [stdot]}]", "", `alarms[0].upstreams[0]: there is no upstream "stdot"`},
		{"alarms: [{name: a, watch: result, raise: 't > 8'}]", "", `alarms[0].watch: "result" is not known; did you mean "results"?`},
		{"alarms: [{name: a, watch: results, raise: 't_max > 8'}]", "", "alarms[0].watch: with no window there are no results"},
		{window + "having: 'count > 1', alarms: [{name: a, watch: results, raise: 't_max > 8'}]", "", "alarms[0].watch: having and top leave results out"},
		{window + "alarms: [{name: a, watch: results, raise: 't_rms > 8'}]", "", `alarms[0].raise: no result has a field "t_rms"`},
		{window + "fields: [t], alarms: [{name: a, watch: results, raise: 't_maen > 8'}]", "", `did you mean "t_mean"?`},
		{window + "fields: [t], alarms: [{name: a, raise: 't_max > 8'}]", "", "add watch: results"},
		{"fields: [temp], alarms: [{name: a, raise: 'tmp > 8'}]", "", `alarms[0].raise: no field is named "tmp"; did you mean "temp"?`},
		{openAsNumber + `], alarms: [{name: a, raise: 'door == "open"'}]`, "", `alarms[0].raise: door is never "open" here`},
		{window + openAsNumber + `], filter: 'door != "shut"'`, "", `filter: door is never "shut" here`},
		{window + openAsNumber + `, {name: shut, expr: '"shut" == door'}]`, "", `fields[1].expr: door is never "shut" here`},
		{"aggregates: [max], " + warm, "", "aggregates: with no window there are only alarms"},
		{warm, `type: webhook, url: "http://h/x", body: '{"t": {t}}'`, "body: it starts as JSON, and is not"},
		{warm, `type: webhook, url: "http://h/x", body: '{mesage}'`, `body: no alarm that goes here has {mesage}; did you mean "message"?`},
		{window, `type: webhook, url: "http://h/x", body: '{message}'`, "body: a body is sent for each event of an alarm, and no alarm goes"},
		{window + warm, "type: mqtt, url: 'tcp://h:1883', format: accumulators", "alarms[0].upstreams: upstream \"mqtt\" takes only accumulators"},
		{window, "type: mqtt, url: 'tcp://h:1883', discovery: homeassistant, topic: all", "discovery: Home Assistant needs one topic for each key"},
		{warm, "type: mqtt, url: 'tcp://h:1883', topic: in", "so weir could read its own messages"},
	} {
		text := "pipelines: [{name: p, topic: 'in/{device}/+/+', " + tc.pipeline + "}]\n"
		if tc.upstream != "" {
			text += "upstreams: [{" + tc.upstream + "}]"
		}
		if got := refusal(t, "weir.yaml", text); !strings.Contains(got, tc.want) || strings.Contains(got, "\n") {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, tc.want)
		}
	}
}
