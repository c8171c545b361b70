package payload_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"weir/configs"
	"weir/payload"
	"weir/stages"
	"weir/stream"
)

var arrival = time.Date(2025, 3, 14, 9, 10, 0, 0, time.UTC)

func load(keys string) (*configs.Config, error) {
	return configs.Parse("test.yaml", []byte("pipelines: [{name: p, window: {type: tumbling, size: 1m}, "+keys+"}]"), configs.ForReplay)
}

// keyStages has, for each decoder, the stage that gives its readings their key in a pipeline.
var keyStages sync.Map

func giveKey(d *payload.Decoder, r *stream.Reading) {
	if stage, ok := keyStages.Load(d); ok {
		stage.(stages.DeviceStage).Apply(nil, r)
		r.Key = append(stream.Labels{}, r.Key...) // even an empty one is shown
	}
}

// decoder returns the decoder of a pipeline with these keys, under the default limits.
func decoder(t testing.TB, keys string, wanted payload.Wanted) *payload.Decoder {
	t.Helper()
	cfg, err := load(keys)
	if err != nil {
		t.Fatal(err)
	}
	d, err := payload.NewDecoder(cfg.Pipelines[0].DecoderSpec(cfg.Limits, wanted))
	if err != nil {
		t.Fatal(err)
	}
	keyStages.Store(d, stages.KeyBy(cfg.Pipelines[0].KeyLabels(), cfg.Pipelines[0].DeviceLabels()))
	return d
}

// show writes a reading as "key @time name=value", with the device after the key if they differ.
// A time is given from 09:00 on the day of arrival, or with a ~ from the arrival.
func show(r *stream.Reading) string {
	text := strings.Join(stream.SplitLabels(nil, string(r.Device)), ",")
	if r.Key != nil && !slices.Equal(r.Key, r.Device) {
		text = strings.Join(stream.SplitLabels(nil, string(r.Key)), ",") + "(" + text + ")"
	}
	if at := r.Time.UTC(); r.OnArrival {
		text += " ~" + at.Sub(arrival).String()
	} else {
		text += " @" + at.Sub(arrival.Truncate(time.Hour)).String()
	}
	var numbers, texts string
	for _, f := range r.Fields {
		if spelling, ok := f.Value.Text(); ok {
			texts += fmt.Sprintf(" %s=%q", f.Name, spelling)
		} else {
			numbers += fmt.Sprintf(" %s=%v", f.Name, f.Value)
		}
	}
	return text + numbers + texts
}

// feed decodes "topic payload", and gives the readings, or else the verdict and its reason.
func feed(d *payload.Decoder, message string) string {
	topic, body, _ := strings.Cut(message, " ")
	var readings []string
	emit := func(r *stream.Reading) {
		keyed := *r
		giveKey(d, &keyed)
		readings = append(readings, show(&keyed))
	}
	var outcome payload.Outcome
	if topic == "" {
		outcome = d.DecodeBare([]byte(body), arrival.UnixNano(), emit)
	} else {
		outcome = d.Decode([]byte(topic), []byte(body), arrival.UnixNano(), emit)
	}
	if outcome.Verdict == payload.Refused {
		readings = append(readings, "refused: "+outcome.Reason.Error())
	} else if outcome.Verdict != payload.Decoded {
		readings = append(readings, outcome.Verdict.String())
	}
	return strings.Join(readings, "; ")
}

// row is a pipeline's keys, a message, and what it gives. Of a refusal, want is the start.
type row struct{ name, keys, message, want string }

func check(t *testing.T, wanted payload.Wanted, rows []row) {
	t.Helper()
	for _, r := range rows {
		d := decoder(t, r.keys, wanted)
		for range 2 { // nothing may linger from the first time
			if got := feed(d, r.message); got != r.want && (!strings.HasPrefix(r.want, "refused") || !strings.HasPrefix(got, r.want)) {
				t.Errorf("%s:\n got %.300s\nwant %s", r.name, got, r.want)
				break
			}
		}
	}
}
