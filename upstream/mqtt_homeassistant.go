package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"weir/mqtt"
	"weir/state/wire"
	"weir/stream"
)

// DiscoveryTopics is a filter for all that HomeAssistant publishes.
const DiscoveryTopics = discoveryPrefix + "/+/+/+/config"

const (
	discoveryPrefix = "homeassistant"
	mostAnnounced   = 1 << 18 // past it, entities are announced again
)

// HomeAssistant has an MQTT upstream describe its messages for Home Assistant's discovery:
// a device for each key, with a sensor for each field of its results and a binary sensor for each alarm.
type HomeAssistant struct {
	// Alarms names, by pipeline, those that have the key of its results. They are announced with the first result, before any is raised.
	Alarms map[string][]string
}

// entity is the payload of a discovery message.
type entity struct {
	Name            string     `json:"name"`
	UniqueID        string     `json:"unique_id"`
	StateTopic      string     `json:"state_topic"`
	ValueTemplate   string     `json:"value_template"`
	StateClass      string     `json:"state_class,omitempty"`
	DeviceClass     string     `json:"device_class,omitempty"`
	PayloadOn       string     `json:"payload_on,omitempty"`
	PayloadOff      string     `json:"payload_off,omitempty"`
	AttributesTopic string     `json:"json_attributes_topic,omitempty"`
	Device          entityHome `json:"device"`
}

type entityHome struct {
	Identifiers  []string `json:"identifiers"`
	Name         string   `json:"name"`
	Manufacturer string   `json:"manufacturer"`
}

// An announcer is a publisher that first sends a retained discovery message for each entity that is new to it.
type announcer struct {
	*publisher
	HomeAssistant
	topics topicTemplate

	known   map[uint64]bool // entities that are announced, or wait to be
	waiting [][]byte        // a record for each
	told    *mqtt.Client    // the connection that they went on
}

// noting returns an encoder that also notes the entities of each result.
func (a *announcer) noting(encode encoder) encoder {
	return func(b []byte, r *stream.Result) ([]byte, error) {
		if r.Pane != stream.TooLate && !r.Superseded {
			a.note(r)
		}
		return encode(b, r)
	}
}

func (a *announcer) note(r *stream.Result) {
	device := digestOf(fmt.Sprintf("%q %q %q", r.Pipeline, r.Key, r.Tags))
	if r.Event != nil {
		a.noteAlarm(device, r, r.Event.Alarm)
		return
	}
	for _, f := range r.Fields {
		if a.isNew(device + " field " + f.Name) {
			a.announce("sensor", device, r, sensorOf(f))
		}
	}
	for _, name := range a.Alarms[r.Pipeline] {
		a.noteAlarm(device, r, name)
	}
}

func (a *announcer) noteAlarm(device string, r *stream.Result, name string) {
	if !a.isNew(device + " alarm " + name) {
		return
	}
	event := *r
	event.Event = &stream.Event{Alarm: name}
	a.announce("binary_sensor", device, &event, entity{
		Name: name, DeviceClass: "problem", PayloadOn: "raised", PayloadOff: "cleared",
		ValueTemplate: "{{ value_json.state if value_json.late is not defined else '' }}",
	})
}

// sensorOf ignores corrections of earlier windows, and results without the field.
func sensorOf(f stream.Field) entity {
	name, _ := json.Marshal(f.Name) // a JSON string is one in a template too
	value, otherwise, class := fmt.Sprintf("value_json.fields[%s]", name), "''", "measurement"
	if kind := f.Value.Kind(); kind == stream.KindText || kind == stream.KindBoolean {
		otherwise, class = "this.state", "" // only a sensor of numbers ignores an empty value
	}
	const isPresent = "value_json.pane in ['final', 'early', 'idle'] and value_json.superseded is not defined"
	return entity{Name: f.Name, StateClass: class, ValueTemplate: fmt.Sprintf("{{ %s if %s and %[1]s is defined else %[3]s }}", value, isPresent, otherwise)}
}

func (a *announcer) isNew(name string) bool {
	id := xxhash.Sum64String(name)
	if a.known[id] {
		return false
	}
	if a.known == nil || len(a.known) >= mostAnnounced {
		a.known = map[uint64]bool{}
	}
	a.known[id] = true
	return true
}

var unfitForID = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)

func digestOf(text string) string { return fmt.Sprintf("%016x", xxhash.Sum64String(text)) }

func (a *announcer) announce(component, device string, r *stream.Result, e entity) {
	topic, err := a.topics.append(nil, r)
	if err != nil {
		return // the result is refused for that
	}
	// An id has few characters to choose from, so a digest keeps apart the names that lose some.
	node, object := "weir_"+device, fmt.Sprintf("%.40s_%.8s", unfitForID.ReplaceAllString(e.Name, "_"), digestOf(e.Name))
	words := []string{r.Pipeline}
	for _, label := range r.Key {
		words = append(words, label.Value)
	}
	e.UniqueID, e.StateTopic = node+"_"+component+"_"+object, string(partsOf(topic).Blob(nil))
	e.Device = entityHome{Identifiers: []string{node}, Name: strings.Join(words, " "), Manufacturer: "weir"}
	if r.Event != nil {
		e.AttributesTopic = e.StateTopic
	}
	payload, _ := json.Marshal(e) // it has only text
	record := wire.AppendBlob(nil, strings.Join([]string{discoveryPrefix, component, node, object, "config"}, "/"))
	a.waiting = append(a.waiting, wire.AppendBlob(wire.AppendBlob(record, retainPart), payload))
}

func (a *announcer) Write(ctx context.Context, batch []byte) error {
	for len(a.waiting) > 0 {
		run := a.waiting[:min(len(a.waiting), longestRun)]
		if err := a.publisher.Write(ctx, slices.Concat(run...)); err != nil {
			return discoveryFailure(asFailure(err))
		}
		a.waiting = a.waiting[len(run):]
	}
	err := a.publisher.Write(ctx, batch)
	if err == nil && a.client != cmp.Or(a.told, a.client) { // a broker that was restarted may have lost them
		a.known = nil
	}
	if err == nil {
		a.told = a.client
	}
	return err
}

// discoveryFailure says nothing of the batch's own records, as none has been sent.
func discoveryFailure(f *Failure) error {
	if f.blamesResults() {
		return &Failure{Cause: Misconfigured, Err: fmt.Errorf("a discovery message under %s/ was refused: %w; or remove discovery", discoveryPrefix, f.Err)}
	}
	return &Failure{Cause: f.Cause, RetryAfter: f.RetryAfter, Err: f.Err}
}
