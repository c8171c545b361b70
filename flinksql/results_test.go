package flinksql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"weir/agent"
	"weir/configs"
	"weir/internal/recording"
	"weir/stream"
)

const messages = `s/a {"ts":1700000040,"t":10,"mode":"auto","n":2}
s/a {"ts":1700000041,"t":30,"n":9007199254740993}
s/b {"ts":1700000042,"mode":"off"}
s/a {"ts":1700000050,"other":1}
s/a {"ts":1700000059}
s/a {"ts":1700000075,"t":-4,"mode":"auto"}
`

func TestQueriesGiveSQLsAnswers(t *testing.T) {
	const on, bounds = "(TABLE readings, DESCRIPTOR(ts), INTERVAL '30' SECOND", " GROUP BY window_start, window_end"
	for query, want := range map[string][]string{
		"SELECT COUNT(*), COUNT(mode), COUNT(*) FILTER (WHERE t > 20) AS hot FROM TUMBLE" + on + ")" + bounds + ", device": {
			"a 0-30 count=4 hot=1 mode_count=1", "a 30-60 count=1 hot=0 mode_count=1", "b 0-30 count=1 hot=0 mode_count=1",
		},
		"SELECT AVG(t * 2) AS twice FROM CUMULATE" + on + ", INTERVAL '1' MINUTE) WHERE mode <> 'off' OR t > 0" + bounds: {
			"0-30 twice=40", "0-60 twice=24",
		},
		"SELECT VAR_SAMP(t), AVG(CAST(IF(t > 20, 1, 0) AS DOUBLE)) AS hot, SUM(CAST(t AS BIGINT) % 7) AS odd FROM TUMBLE" + on + ")" + bounds: {
			"0-30 hot=0.2 odd=5 t_variance=200", "30-60 hot=0 odd=-4",
		},
		"SELECT MAX(t) - MIN(t) AS spread, COUNT(*) + 1 AS more, COALESCE(SUM(t), 0) > 0 AS warm FROM TUMBLE" + on + ")" + bounds + ", device HAVING more > 1": {
			"a 0-30 more=5 spread=20 warm=true", "a 30-60 more=2 spread=0 warm=false", "b 0-30 more=2 warm=false",
		},
		"SELECT LAST_VALUE(state), FIRST_VALUE(state) FILTER (WHERE t > 0) AS warm, COUNT(state), SUM(n) FROM TUMBLE" + on + ")" + bounds + " HAVING LAST_VALUE(state) = 'off'": {
			"0-30 n_sum=9007199254740995 state_count=2 state_last=off warm=auto",
		},
		"SELECT MAX(t) FROM readings GROUP BY device, SESSION(ts, INTERVAL '10' SECOND) HAVING COUNT(*) > 1": {"a 0-29 t_max=30"},
	} {
		columns := ""
		if strings.Contains(query, "state") {
			columns = "{name: state, path: mode, type: text}, {name: n, type: integer}"
		}
		cfg, err := configs.Parse("weir.yaml", fmt.Appendf(nil, "pipelines: [{name: q, topic: \"s/{device}\", fields: [%s], sql: %q}]", columns, query), configs.ForReplay)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		trial, err := agent.NewTrial(cfg, agent.Watch{Result: func(r *stream.Result) error {
			if r.Pane == stream.Final {
				got = append(got, describe(r))
			}
			return nil
		}})
		if err != nil {
			t.Fatal(err)
		}
		if err := trial.Replay(recording.NewReader(strings.NewReader(messages), "messages", recording.Options{MaxLine: 1000, Pipelines: cfg.Pipelines})); err != nil {
			t.Fatal(err)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s\ngives %q\nwant  %q", query, got, want)
		}
	}
}

// describe gives times in seconds since the first message.
func describe(r *stream.Result) string {
	var key, fields []string
	for _, label := range r.Key {
		key = append(key, label.Value)
	}
	for _, f := range r.Fields {
		fields = append(fields, fmt.Sprintf("%s=%v", f.Name, f.Value))
	}
	slices.Sort(fields)
	return strings.Join(slices.Concat(key, []string{fmt.Sprintf("%d-%d", r.Start/1e9-1700000040, r.End/1e9-1700000040)}, fields), " ")
}
