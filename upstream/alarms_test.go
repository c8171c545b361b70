package upstream

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"weir/internal/testing/rig"
	"weir/stream"
)

// alarmRoute is routeTo for a pipeline with an alarm.
func alarmRoute(t *testing.T, format string, args ...any) *route {
	t.Helper()
	spec, err := FirstUpstreamOf("upstreams: [{" + fmt.Sprintf(format, args...) + "}]\n" +
		"pipelines: [{name: env, topic: 'in/{device}', window: {type: tumbling, size: 1m}, alarms: [{name: warm, raise: 't > 8'}]}]")
	if err != nil {
		t.Fatal(err)
	}
	r := &route{testQueue: new(testQueue), t: t}
	if r.Sender, err = NewSender(spec, r.testQueue, slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func warm(device string, index int, raised bool) *stream.Result {
	r := minute(device, index, 0)
	r.Measurement, r.Shape, r.End, r.Fields = "env_alarms", stream.Single, 0, []stream.Field{{Name: "t", Value: stream.Float(9.1)}}
	r.Event = &stream.Event{ID: uint64(index), Alarm: "warm", Severity: "critical", Raised: raised, Since: r.Point.Add(-15 * time.Minute)}
	return r
}

func late(r *stream.Result) *stream.Result {
	r.Event.Late = true
	return r
}

func TestTheShapesOfAnEvent(t *testing.T) {
	for format, want := range map[string]string{
		"json": `{"pipeline":"env","key":{"device":"a"},"alarm":"warm","severity":"critical","state":"raised",` +
			`"time":"2026-01-01T00:15:00Z","since":"2026-01-01T00:00:00Z","id":"000000000000000f","fields":{"t":9.1}}` + "\n",
		"line": "env_alarms,alarm=warm,device=a,severity=critical active=1i 1767226500000000000\n",
	} {
		m := newMock(t)
		alarmRoute(t, "type: webhook, url: %s, format: %s", m.URL, format).send(warm("a", 15, true))
		if !slices.Equal(m.bodies, []string{want}) {
			t.Errorf("got %q, want %q", m.bodies, want)
		}
	}
}

func TestABodyIsSentOnceForEachEventAndItsValuesStayText(t *testing.T) {
	const odd = `a"},{"x":"{alarm}\` + "\n"
	m, requests := newMock(t), 0
	m.answers(func(w http.ResponseWriter, _ *http.Request) {
		if requests++; requests == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	alarmRoute(t, `type: webhook, url: %s, body: '{"text": "{device} {state} at {t}"}'`, m.URL).send(warm(odd, 1, true), minute("a", 0, 1), warm("b", 2, false))
	var texts []string
	for _, body := range m.bodies {
		var got struct{ Text string }
		if err := json.Unmarshal([]byte(body), &got); err != nil {
			t.Fatalf("%s: %v", body, err)
		}
		texts = append(texts, got.Text)
	}
	if want := []string{odd + " raised at 9.1", "b cleared at 9.1", "b cleared at 9.1"}; !slices.Equal(texts, want) || m.last.Header.Get("Content-Type") != "application/json" {
		t.Errorf("got %q as %s", texts, m.last.Header.Get("Content-Type"))
	}

	m = newMock(t)
	alarmRoute(t, `type: webhook, url: %s, body: '[{severity}] {message}'`, m.URL).send(warm(`"a"`, 1, true))
	if want := []string{`[critical] env "a": warm raised, t = 9.1`}; !slices.Equal(m.bodies, want) {
		t.Errorf("got %q, want %q", m.bodies, want)
	}
}

func TestTheBrokerRetainsAnAlarmsPresentState(t *testing.T) {
	broker := rig.Mosquitto(t)
	alarmRoute(t, "type: mqtt, url: %s, topic: out", broker.URL).send(
		warm("a", 1, true), warm("b", 2, true), warm("b", 3, false), late(warm("b", 4, true)), minute("a", 5, 1))
	alarmRoute(t, "type: mqtt, url: %s, topic: hub, format: accumulators}, {type: stdout", broker.URL).send(warm("a", 6, false))
	got := listen(t, broker)(2)
	slices.Sort(got)
	for i, want := range []string{`^out/a/alarms/warm .*"raised"`, `^out/b/alarms/warm .*"cleared"`} {
		if len(got) != 2 || !regexp.MustCompile(want).MatchString(got[i]) {
			t.Errorf("retained: %q", got)
		}
	}
}

func TestHomeAssistantIsToldOfEachEntityOnce(t *testing.T) {
	broker := rig.Mosquitto(t)
	next := listen(t, broker)
	alarmRoute(t, "type: mqtt, url: %s, discovery: homeassistant", broker.URL).send(minute("Küche 1", 0, 1), minute("Küche 1", 1, 1), warm("Küche 1", 2, true))
	live, discovery := next(5), regexp.MustCompile(`^homeassistant/(sensor|binary_sensor)/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config (.*)`)
	var entities []entity
	for _, message := range live[:2] {
		var e entity
		if parts := discovery.FindStringSubmatch(message); parts == nil || json.Unmarshal([]byte(parts[2]), &e) != nil {
			t.Fatalf("%s is no discovery message", message)
		}
		entities = append(entities, e)
	}
	sensor, alarm := entities[0], entities[1]
	published := func(e entity, message string) bool { return strings.HasPrefix(message, e.StateTopic+" {") }
	if len(live) != 5 || !published(sensor, live[3]) || !published(alarm, live[4]) {
		t.Errorf("the state topics are not those published to: %q", live)
	}
	if sensor.UniqueID == alarm.UniqueID || !slices.Equal(sensor.Device.Identifiers, alarm.Device.Identifiers) {
		t.Errorf("they are not two entities of one device: %+v", entities)
	}
	if retained := listen(t, broker)(4); len(retained) != 4 {
		t.Errorf("retained: %q", retained)
	}
}

func TestRedisKeepsAlarmsApartFromResults(t *testing.T) {
	server := rig.Redis(t, "--requirepass", "hunter2")
	alarmRoute(t, "type: redis, url: %s, password: hunter2", server.URL).send(minute("a", 0, 7), warm("a", 2, true), late(warm("a", 3, false)))
	for key, want := range map[string]string{"weir:latest:env:a": `"v_count":7`, "weir:alarm:env:a:warm": `"state":"raised"`} {
		if got, _ := redis.String(command(t, server, "HGET", key, "json"), nil); !strings.Contains(got, want) {
			t.Errorf("%s has %s", key, got)
		}
	}
}
