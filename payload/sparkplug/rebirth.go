package sparkplug

import (
	"bytes"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/payload"
)

// Settings say when a Format asks an edge node to send its births again.
type Settings struct {
	AsksRebirth bool
	HearsAll    bool // of each node's messages, without which their sequence numbers have gaps of weir's own making
}

// CoversWholeNodes reports whether an MQTT filter that takes one of a node's messages takes them all.
func CoversWholeNodes(filter string) bool {
	stem, endsInHash := strings.CutSuffix(filter, "#")
	_, rest, _ := strings.Cut(stem, namespace)
	levels := strings.FieldsFunc(rest, func(r rune) bool { return r == '/' }) // the group, the type, the node and the device
	return endsInHash && (len(levels) < 2 || len(levels) < 4 && levels[1] == "+")
}

// hear takes note of a message's time and sequence number. A node that there was no room for is nil.
func (n *node) hear(h header, arrival int64) {
	if n == nil || n.hasHeard(h) {
		return
	}
	if h.time != 0 {
		n.time, n.heard = h.time, arrival
	}
	if h.hasSeq {
		skipsSome := n.hasSeq && h.seq-n.seq > 1
		n.seq, n.hasSeq, n.hasGap = h.seq, true, n.hasGap || skipsSome
	}
}

// hasHeard reports whether a message is one that the broker sends again. Its number
// alone cannot tell, as the numbers go round: 200 ahead is also 56 behind.
func (n *node) hasHeard(h header) bool {
	ahead := h.seq - n.seq
	switch {
	case !h.hasSeq || !n.hasSeq || ahead == 1:
		return false
	case h.time != 0 && h.time != n.time:
		return h.time < n.time
	}
	return ahead == 0 || ahead >= 128
}

// askIfNeeded requests births that weir lacks or may have missed. Each of the node's
// messages does so until they come: how often the request is sent is the agent's to say.
func (f *Format) askIfNeeded(t *topic, lacksBirth bool, m *payload.Message, out *payload.Output) {
	n := f.births.node(f.nodeKey)
	missedSome := f.settings.HearsAll && n != nil && n.hasGap
	if !f.settings.AsksRebirth || !lacksBirth && !missedSome {
		return
	}
	f.request.Topic = t.appendCommand(f.request.Topic[:0])
	f.request.Payload = appendRebirth(f.request.Payload[:0], uint64(max(m.Arrival, 0)/1e6))
	out.Report.Request(&f.request)
}

func (t *topic) appendCommand(b []byte) []byte {
	return append(append(append(b, t.stem...), "NCMD/"...), t.node...)
}

// appendRebirth appends the payload of the command. It has no sequence number and no alias.
func appendRebirth(b []byte, milliseconds uint64) []byte {
	var room [64]byte
	metric := protowire.AppendString(protowire.AppendTag(room[:0], metricName, protowire.BytesType), "Node Control/Rebirth")
	metric = appendVarint(metric, metricTimestamp, milliseconds)
	metric = appendVarint(metric, metricDatatype, typeBoolean)
	metric = appendVarint(metric, metricBoolean, 1)
	b = appendVarint(b, payloadTimestamp, milliseconds)
	return protowire.AppendBytes(protowire.AppendTag(b, payloadMetric, protowire.BytesType), metric)
}

func appendVarint(b []byte, number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, number, protowire.VarintType), value)
}

// rejectUnborn gives up a metric that only a birth could explain.
func (r *metricReader) rejectUnborn(name string) {
	r.isUnexplained = true
	r.out.Report.RejectWith(name, errNoBirth, func() error {
		t := parseTopic(r.message.Topic)
		fix := "restart the node, or set rebirth: true so that weir asks it for one"
		if r.asksRebirth {
			fix = fmt.Sprintf("a running weir asks for one, so if this lasts, let it publish to %s, or restart the node", t.appendCommand(nil))
		}
		return fmt.Errorf("%w of the edge node %s/%s; %s", errNoBirth, t.group, t.node, fix)
	})
}

// Inherit takes those of another format's births that this one lacks, and whose topics it hears.
func (f *Format) Inherit(other payload.Stateful, hears func(topic []byte) bool) {
	from, isSparkplug := other.(*Format)
	if !isSparkplug {
		return
	}
	from.births.each(func(key, device string, theirs *node) {
		nodeKey, born := []byte(key), *theirs.devices[device] // whose maps never change, and so can be shared
		own := f.births.find(nodeKey, []byte(device))
		isBetter := own == nil || born.isKnown() && !own.isKnown()
		if !isBetter || !hears(birthTopic(nodeKey, device)) {
			return
		}
		f.births.forget(nodeKey, []byte(device))
		isNewNode := f.births.node(nodeKey) == nil
		if f.births.add(nodeKey, []byte(device), &born) == nil && isNewNode {
			f.births.node(nodeKey).progress = theirs.progress
		}
	})
}

func birthTopic(nodeKey []byte, device string) []byte {
	end := bytes.LastIndexByte(nodeKey, '/') + 1
	if device == "" {
		return fmt.Appendf(nil, "%sNBIRTH/%s", nodeKey[:end], nodeKey[end:])
	}
	return fmt.Appendf(nil, "%sDBIRTH/%s/%s", nodeKey[:end], nodeKey[end:], device)
}
