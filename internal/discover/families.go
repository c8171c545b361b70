package discover

import (
	"bytes"
	"slices"
	"strings"

	"weir/mqtt/topics"
)

// family says how to recognise the devices of a preset.
type family struct {
	preset  string
	chatter string   // filters, separated by spaces, of its other topics, which need no pipeline
	marks   []string // a payload that has all of these is the family's, whatever its topic
	levels  []string // if set, the second level is one of these: the preset's topic alone says too little
}

// families are in the order of trial, the loosest topics last.
var families = []family{
	{preset: "tasmota", chatter: "tele/# stat/# cmnd/# tasmota/discovery/#", marks: []string{`{"Time":"`, `":{`}},
	{preset: "zigbee2mqtt", marks: []string{`"linkquality"`}},
	{preset: "shelly-gen1", chatter: "shellies/#"},
	{preset: "homie", chatter: "homie/#"},
	{preset: "things-stack", chatter: "v3/+/devices/#", marks: []string{`"end_device_ids"`, `"uplink_message"`}},
	{preset: "chirpstack", chatter: "application/+/device/# +/gateway/+/event/+ +/gateway/+/state/+", marks: []string{`"deviceInfo"`, `"devEui"`, `"object"`}},
	{preset: "rtl_433", chatter: "rtl_433/#", marks: []string{`"time"`, `"model"`, `"mic"`}},
	{preset: "openmqttgateway", chatter: "home/+/SYStoMQTT home/+/RLStoMQTT home/+/BTtoMQTT home/+/WebUItoMQTT home/+/commands/#", marks: []string{`"model_id"`, `"rssi"`, `"brand"`}},
	{preset: "ruuvi", chatter: "ruuvi/#", marks: []string{`"gw_mac"`, `"gwts"`}},
	{preset: "victron", chatter: "N/# R/# W/#"},
	{preset: "senml"},
	{preset: "thingsboard", chatter: "v1/gateway/#"},
	{preset: "aws-sitewise", marks: []string{`"PropertyValueUpdate"`}},
	{preset: "azure-array", marks: []string{`"NodeId"`, `"SourceTimestamp"`}},
	{preset: "opcua-json", chatter: "opcua/json/#", marks: []string{`"ua-data"`, `"Payload"`}},
	{preset: "kepware", marks: []string{`"values"`, `"id"`, `"v"`, `"q"`, `"t"`}},
	{preset: "line-protocol"},
	{preset: "sparkplug-b"},
	{preset: "shelly-gen2", chatter: "+/online +/rpc", marks: []string{`"NotifyStatus"`}},
	{preset: "esphome", chatter: "+/status +/debug esphome/discover/+",
		levels: []string{"sensor", "binary_sensor", "switch", "number", "text_sensor", "select", "light", "fan", "cover", "lock", "valve"}},
}

// claim returns the family's pipeline if its usual topics give readings, and the messages that are left.
func (f family) claim(messages []message) (p Pipeline, rest []message, ok bool) {
	p = Pipeline{Name: pipelineName(f.preset), Keys: []string{"preset: " + f.preset}}
	p.try(nil)
	var own []message
	roots := map[string]bool{}
	for _, m := range messages {
		if p.decoder.Matches([]byte(m.topic)) && m.topic != "" {
			own = append(own, m)
			roots[firstLevel(m.topic)] = true
		} else {
			rest = append(rest, m)
		}
	}
	if !slices.ContainsFunc(own, f.isTypical) || !p.try(own) {
		// Sparkplug data cannot be read until the next birth, but its topics leave no doubt.
		if f.preset != "sparkplug-b" || len(own) == 0 {
			return p, messages, false
		}
		p.Keys[0] += "  # no birth was heard: readings start when the edge nodes next send theirs"
	}
	p.review(own)
	for filter := range strings.FieldsSeq(f.chatter) {
		pattern, _ := topics.Parse(filter)
		rest = slices.DeleteFunc(rest, func(m message) bool {
			_, matches := pattern.Match([]byte(m.topic), nil)
			return matches && (filter[0] != '+' || strings.Contains(filter, "gateway") || roots[firstLevel(m.topic)])
		})
	}
	return p, rest, true
}

// isTypical guards the presets whose topics others could well use too.
func (f family) isTypical(m message) bool {
	levels := strings.Split(m.topic, "/")
	switch {
	case f.levels != nil:
		return slices.Contains(f.levels, levels[1])
	case f.preset == "shelly-gen2":
		return levels[1] == "events" || strings.Contains(levels[2], ":")
	}
	return true
}

func (f family) marked(m message) bool {
	return f.marks != nil && !slices.ContainsFunc(f.marks, func(mark string) bool { return !bytes.Contains(m.payload, []byte(mark)) })
}

func firstLevel(topic string) string {
	level, _, _ := strings.Cut(topic, "/")
	return level
}
