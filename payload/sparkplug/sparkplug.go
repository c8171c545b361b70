// Package sparkplug reads Sparkplug B. Data may give only a metric's alias and no type,
// so the format remembers each birth certificate, and that is its state.
package sparkplug

import (
	"bytes"
	"errors"

	"weir/payload"
)

const namespace = "spBv1.0/"

var errTopic = errors.New("not a Sparkplug B topic, which is spBv1.0/group/type/node and perhaps /device")

// Format is a payload.Stateful. Its labels are the group, the edge node and the device.
type Format struct {
	settings Settings
	births   births
	request  payload.Request
	nodeKey  []byte
	names    [2 * payload.MaxNameBytes]byte // room for a metric's name, after its template's
}

// New returns the format, which knows no birth.
func New(settings Settings) payload.Format { return &Format{settings: settings} }

// topic is the parts of a message's topic. A node's own messages have no device.
type topic struct {
	stem                      []byte // all that comes before the type
	group, kind, node, device []byte
}

func parseTopic(text []byte) (t topic) {
	_, rest, _ := bytes.Cut(text, []byte(namespace))
	t.group, rest, _ = bytes.Cut(rest, []byte{'/'})
	t.stem = text[:len(text)-len(rest)]
	t.kind, rest, _ = bytes.Cut(rest, []byte{'/'})
	t.node, t.device, _ = bytes.Cut(rest, []byte{'/'})
	return t
}

// isIgnored reports whether the topic's messages hold no readings and change no birth.
func (t *topic) isIgnored() bool {
	isCommand := string(t.kind) == "NCMD" || string(t.kind) == "DCMD"
	return isCommand || string(t.group) == "STATE"
}

// Read reads a birth, data or a death.
func (f *Format) Read(m *payload.Message, out *payload.Output) error {
	t := parseTopic(m.Topic)
	switch {
	case t.isIgnored():
		return nil
	case len(t.node) == 0:
		return errTopic
	}
	out.Builder.SetFormatLabels(t.group, t.node, t.device)
	// The stem keeps apart nodes behind different prefixes.
	f.nodeKey = append(append(f.nodeKey[:0], t.stem...), t.node...)
	switch string(t.kind) {
	case "NBIRTH", "DBIRTH":
		return f.readBirth(&t, m, out)
	case "NDATA", "DDATA":
		return f.readData(&t, m, out)
	case "DDEATH":
		return f.readDeviceDeath(&t, m, out)
	case "NDEATH":
		return f.readNodeDeath(&t, m, out)
	}
	return errTopic
}

// readBirth first forgets what the birth replaces, so that one which cannot be read leaves no stale alias.
func (f *Format) readBirth(t *topic, m *payload.Message, out *payload.Output) error {
	if string(t.kind) == "NBIRTH" {
		f.births.forgetNode(f.nodeKey)
	}
	f.births.forget(f.nodeKey, t.device)
	h, err := readHeader(m.Body)
	if err != nil {
		return err
	}
	metrics := metricReader{message: m, out: out, born: newCertificate(), isBirth: true, asksRebirth: f.settings.AsksRebirth}
	err = metrics.readEach(m.Body, payloadMetric, parent{prefix: f.names[:0], time: h.time})
	if err != nil || out.Report.Refused() {
		return err
	}
	err = f.births.add(f.nodeKey, t.device, metrics.born)
	f.births.node(f.nodeKey).hear(h, m.Arrival)
	f.askIfNeeded(t, false, m, out)
	return err
}

func (f *Format) readData(t *topic, m *payload.Message, out *payload.Output) error {
	h, err := readHeader(m.Body)
	if err != nil {
		return err
	}
	metrics := metricReader{message: m, out: out, born: f.births.meet(f.nodeKey, t.device), asksRebirth: f.settings.AsksRebirth}
	f.births.node(f.nodeKey).hear(h, m.Arrival)
	err = metrics.readEach(m.Body, payloadMetric, parent{prefix: f.names[:0], time: h.time})
	f.askIfNeeded(t, metrics.isUnexplained || !metrics.born.isKnown(), m, out)
	return err
}
