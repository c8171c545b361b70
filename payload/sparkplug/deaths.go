package sparkplug

import (
	"maps"
	"slices"

	"weir/payload"
	"weir/payload/clock"
)

// readDeviceDeath forgets a device's aliases: its next birth may change them, and might be missed.
func (f *Format) readDeviceDeath(t *topic, m *payload.Message, out *payload.Output) error {
	if len(t.device) == 0 {
		return errTopic
	}
	h, err := readHeader(m.Body)
	n := f.births.node(f.nodeKey)
	at := n.now(m.Arrival)
	if h.time != 0 {
		at = stamp(h.time, m.Arrival)
	}
	n.hear(h, m.Arrival)
	f.births.forget(f.nodeKey, t.device)
	if err == nil {
		f.askIfNeeded(t, false, m, out)
		out.Builder.CommitDeath(at)
	}
	return err
}

// readNodeDeath ends a node and each of its devices. A death from an earlier session, delivered late, has another bdSeq.
func (f *Format) readNodeDeath(t *topic, m *payload.Message, out *payload.Output) error {
	h, err := readHeader(m.Body)
	if err != nil {
		return err
	}
	session, hasSession, err := readSession(m.Body)
	born := f.births.find(f.nodeKey, nil)
	isStale := hasSession && born.isKnown() && session != born.session
	if err != nil || isStale {
		return err
	}
	n := f.births.node(f.nodeKey)
	f.births.forgetNode(f.nodeKey)

	// A will was written when the node connected. Only a node that leaves on purpose can give a later time.
	at := n.now(m.Arrival)
	if n != nil && n.time != 0 && h.time > n.time {
		at = stamp(h.time, m.Arrival)
	}
	out.Builder.SetFormatLabels(t.group, t.node, nil)
	out.Builder.CommitDeath(at)
	if n == nil {
		return nil
	}
	for _, device := range slices.Sorted(maps.Keys(n.devices)) {
		if device != "" {
			out.Builder.SetFormatLabels(t.group, t.node, []byte(device))
			out.Builder.CommitDeath(at)
		}
	}
	return nil
}

// readSession finds a death's bdSeq.
func readSession(body []byte) (session uint64, found bool, err error) {
	for r := (wireReader{rest: body}); r.next(); {
		if r.field.number != payloadMetric {
			continue
		}
		var m metric
		if err := m.parse(r.field.bytes); err != nil {
			return 0, false, err
		}
		if string(m.name) == sessionMetric {
			return m.value.bits, true, nil
		}
	}
	return 0, false, nil
}

// now tells the time by the node's own clock, as all its readings do, however far that is from the gateway's.
func (n *node) now(arrival int64) clock.Stamp {
	if n == nil {
		return clock.Arrival(arrival, nil)
	}
	at := stamp(n.time, arrival)
	if at.OnArrival {
		return clock.Arrival(arrival, nil)
	}
	if n.heard != 0 {
		at.Time += max(arrival-n.heard, 0)
	}
	return at
}
