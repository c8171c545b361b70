//go:build flink

package flinkcheck

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

// dataSet is the same readings for both engines.
type dataSet struct {
	recording string // for weir: a topic and a message a line
	messages  string // for Flink: each message with its topic's labels
	source    string // a pipeline's keys
	columns   string // Flink's table, written apart from the export
}

func addMessage(recording, messages *strings.Builder, run, device, members string) {
	fmt.Fprintf(recording, "%s/%s {%s}\n", run, device, members)
	fmt.Fprintf(messages, "{\"run\":%q,\"device\":%q,%s}\n", run, device, members)
}

// timedBy is the same data under another time key.
func (d dataSet) timedBy(time string) *dataSet {
	d.source = regexp.MustCompile(`time: .*`).ReplaceAllString(d.source, "time: "+time)
	return &d
}

// umts is real events, in the order in which they arrived: up to 5.6 s late.
func umts(t *testing.T) *dataSet {
	file, err := os.Open(rig.Shared(t, "data", "ooo-umts.csv"))
	must(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	must(t, err)
	d := &dataSet{
		source:  "topic: \"{run}/{device}\"\ntime: {field: event_ms, unit: ms}\nwatermark: {out_of_orderness: 10s}\n",
		columns: "seq DOUBLE, round_trip_ms DOUBLE, content_length DOUBLE, event_ms BIGINT, rowtime AS TO_TIMESTAMP_LTZ(event_ms, 3)",
	}
	var recording, messages strings.Builder
	for _, r := range rows[1:] {
		addMessage(&recording, &messages, r[0], r[1], fmt.Sprintf(`"seq":%s,"event_ms":%s,"round_trip_ms":%s,"content_length":%s`, r[2], r[3], r[5], r[6]))
	}
	d.recording, d.messages = write(t, recording.String()), write(t, messages.String())
	return d
}

// ragged has what the real events lack: missing values, zeros, text, nesting, odd names, and a change to summer time.
func ragged(t *testing.T) *dataSet {
	d := &dataSet{
		source: "topic: \"{run}/{device}\"\ntime: {field: ts}\nwatermark: {out_of_orderness: 10s}\n",
		columns: "a DOUBLE, b DOUBLE, `mode` STRING, `open` BOOLEAN, `it's ``odd\"` DOUBLE, air ROW<t DOUBLE>, " +
			"big BIGINT, ts BIGINT, rowtime AS TO_TIMESTAMP_LTZ(ts, 0)",
	}
	random, at := rand.New(rand.NewPCG(1, 2)), time.Date(2025, time.March, 20, 0, 0, 0, 0, time.UTC)
	var recording, messages strings.Builder
	for range 6000 {
		at = at.Add(time.Duration(random.IntN(600)) * time.Second)
		members := fmt.Sprintf(`"ts":%d,"s":%d.9999999,"us":%[2]d999999,"ns":%[2]d999999999,"meta":{"ms":%[2]d999,"line":"L%d"}`, at.Unix(), at.Unix()/60*60+59, at.Unix()%3)
		members += fmt.Sprintf(`,"big":%d`, 1<<53+at.Unix()%5)
		for _, member := range []string{
			fmt.Sprintf(`"a":%g`, float64(random.IntN(81)-30)/4), fmt.Sprintf(`"b":%d`, random.IntN(7)-2),
			fmt.Sprintf(`"mode":%q`, []string{"auto", "a", "it's", `a"\b`, "50%", "été"}[random.IntN(6)]),
			fmt.Sprintf(`"open":%t`, random.IntN(2) == 0), fmt.Sprintf("\"it's `odd\\\"\":%d", random.IntN(100)),
			fmt.Sprintf(`"air":{"t":%g}`, random.NormFloat64()*10),
		} {
			if random.IntN(4) > 0 {
				members += "," + member
			}
		}
		addMessage(&recording, &messages, fmt.Sprint(random.IntN(2)), []string{"pump-9", "pump-10", "fan"}[random.IntN(3)], members)
	}
	d.recording, d.messages = write(t, recording.String()), write(t, messages.String())
	return d
}
