package upstream

import (
	"crypto/rand"
	"fmt"
	"math"
	"slices"
	"strings"

	"weir/mqtt"
	"weir/results"
	"weir/state/wire"
	"weir/stream"
)

// MQTT is a broker that is sent a message for each result.
type MQTT struct {
	Broker    mqtt.Spec // with no ClientID, each sender makes one up
	Topic     string    // a template, such as weir/{pipeline}/{key...}
	Format    Format
	Retain    bool
	Discovery *HomeAssistant // nil for none
}

// WholeKey, as the last level of a topic, stands for a level for each label of the key.
const WholeKey = "{key...}"

func (d MQTT) open() (*receiver, error) {
	if d.Broker.ClientID == "" {
		d.Broker.ClientID = "weirout" + rand.Text()[:16]
	}
	if _, err := mqtt.Options(d.Broker); err != nil {
		return nil, err
	}
	p := &publisher{broker: d.Broker}
	template, latest := topicTemplate(strings.Split(d.Topic, "/")), new(latestWindows)
	address := func(b []byte, r *stream.Result) ([]byte, error) {
		addressed, err := template.append(b, r)
		if err != nil {
			return b, err
		}
		retains := d.Retain
		if r.Event != nil {
			retains = !r.Event.Late
		}
		if retains && latest.advance(addressed[len(b):], r) {
			return wire.AppendBlob(addressed, retainPart), nil
		}
		return wire.AppendBlob(addressed, ""), nil
	}
	to := &receiver{
		Sink: p, encode: messages(d.Format, address), secrets: []string{d.Broker.Password},
		remember: func(notes Notes) { latest.notes = notes }, probe: p.connect, close: p.close,
	}
	if d.Discovery != nil {
		a := &announcer{publisher: p, HomeAssistant: *d.Discovery, topics: template}
		to.Sink, to.encode = a, a.noting(to.encode)
	}
	return to, nil
}

// retainPart is the second part of a record that the broker is to retain. Otherwise that is empty.
const retainPart = "retain"

// alarmsLevel comes before an alarm's name in its topic.
const alarmsLevel = "alarms"

// AlarmTopic returns the template of an alarm's topic. It is below that of the results, with a level for each label that is not in that.
func AlarmTopic(template string, labels []string) string {
	levels := slices.DeleteFunc(strings.Split(template, "/"), func(level string) bool { return level == WholeKey })
	for _, label := range labels {
		if !slices.Contains(levels, "{"+label+"}") {
			levels = append(levels, "{"+label+"}")
		}
	}
	return strings.Join(append(levels, alarmsLevel, "{alarm}"), "/")
}

// A topicTemplate is the levels of a topic such as weir/{pipeline}/{key...}.
type topicTemplate []string

// append appends r's topic as a part. No name can add a level, a wildcard or a leading $.
func (t topicTemplate) append(b []byte, r *stream.Result) ([]byte, error) {
	escaping := results.Escaping{Controls: true, Also: "/+#$"}
	from := len(b)
	if r.Event != nil {
		t = t.ofEvent(r)
	}
	for i, level := range t {
		if level == WholeKey && len(r.Key) == 0 {
			break
		}
		if i > 0 {
			b = append(b, '/')
		}
		if level == WholeKey {
			b = appendKey(b, r.Key, '/', escaping)
		} else if name, is := strings.CutPrefix(level, "{"); is {
			b = escaping.Append(b, placeholder(name[:len(name)-1], r))
		} else {
			b = append(b, level...)
		}
	}
	if size := len(b) - from; size == 0 || size > math.MaxUint16 {
		return b, fmt.Errorf("its topic would have %d bytes, and MQTT takes 1 to 65535", size)
	}
	return endPart(b, from), nil
}

func (t topicTemplate) ofEvent(r *stream.Result) topicTemplate {
	labels := make([]string, len(r.Key))
	for i, label := range r.Key {
		labels[i] = label.Name
	}
	return strings.Split(AlarmTopic(strings.Join(t, "/"), labels), "/")
}

func placeholder(name string, r *stream.Result) string {
	named := func(l stream.Label) bool { return l.Name == name }
	if i := slices.IndexFunc(r.Key, named); i >= 0 {
		return r.Key[i].Value
	}
	if i := slices.IndexFunc(r.Tags, named); i >= 0 {
		return r.Tags[i].Value
	}
	if name == "alarm" && r.Event != nil {
		return r.Event.Alarm
	}
	switch name {
	case "pipeline":
		return r.Pipeline
	case "pane":
		return r.Pane.String()
	}
	return ""
}
