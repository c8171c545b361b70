package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
	"weir/windows"
)

const messageMagic = "weir"

// message is a window's accumulators on their way from a gateway to a hub.
type message struct {
	origin   string // the gateway's state and pipeline
	sequence int64
	labels   []stream.Label
	names    string // as layout.names
	parcel

	received    aggregates.Set
	key, device []byte
	values      []stream.Field // a field's name, and the index of its cell
}

func (m *message) code(c *wire.Codec) (newer bool) {
	magic := messageMagic
	c.String(&magic)
	c.Require(magic == messageMagic)
	newer = codeVersion(c)
	c.String(&m.origin)
	c.Int(&m.sequence)
	for i := range wire.List(c, &m.labels) {
		c.String(&m.labels[i].Name)
		c.String(&m.labels[i].Value)
	}
	c.Time(&m.start)
	c.Time(&m.end)
	c.Require(-windows.Limit <= m.start && m.start < m.end && m.end <= windows.Limit)
	closes := m.mark == m.end
	if c.Flags(&closes); closes {
		m.mark = m.end
	} else {
		m.mark = -windows.Forever
	}
	c.String(&m.names)
	m.set.Code(c, len(m.names))
	return newer
}

// encodeMessage wraps the readings that a result adds. A final result also closes the window for its key.
func (p *pipeline) encodeMessage(k *key, r *stream.Result, fresh *aggregates.Set) []byte {
	c := p.core
	c.sequence++
	m := message{
		// After a loss of state the sequence may repeat, so each era is another origin.
		origin: c.settings.Origin + "/" + strconv.FormatUint(uint64(c.era), 36) + "/" + p.Name, sequence: c.sequence,
		labels: slices.Concat(r.Key, c.settings.Tags), names: k.layout.names,
		parcel: parcel{start: r.Start, end: r.End, mark: -windows.Forever, set: fresh},
	}
	if r.Pane == stream.Final && k.mark < windows.Forever {
		m.mark = r.End
	}
	p.codec.Write(p.outgoing[:0])
	m.code(&p.codec)
	p.outgoing = p.codec.Bytes()
	return p.outgoing
}

func (p *pipeline) merge(body []byte, topic []stream.Label) error {
	m := &p.message
	m.set = &m.received
	p.codec.Read(body)
	if m.code(&p.codec) {
		return errors.New("these accumulators are from a newer weir; upgrade the hub")
	}
	names := stream.SplitLabels(p.labels[:0], m.names)
	if p.labels = names; p.codec.Err() != nil || len(names) < len(m.set.Cells) {
		return errors.New("this is not a message of accumulators; give the gateway's upstream format: accumulators")
	}
	if m.end > p.grid.SliceEnd(m.start) {
		return fmt.Errorf("the gateway's window of %v does not fit within the hub's; make the hub's size, slide and offset whole multiples of it",
			time.Duration(m.end-m.start))
	}
	last := p.origins[m.origin]
	switch {
	case last != nil && m.sequence <= *last:
		p.stats.Duplicates += uint64(m.set.Readings)
		return nil
	case last == nil && len(p.origins) >= p.limits.Keys:
		return fmt.Errorf("%w: pipeline %q has heard %d gateways; raise limits.keys", ErrTooManyKeys, p.Name, len(p.origins))
	}
	m.values = m.values[:0]
	for i := range m.set.Cells {
		m.values = append(m.values, stream.Field{Name: names[i], Value: stream.Float(float64(i))})
	}
	if err := p.identify(m, topic); err != nil {
		return err
	}
	if err := p.receive(m.parcel); err != nil {
		return err
	}
	*entry(&p.origins, m.origin) = m.sequence
	return nil
}

// identify names the key and the device of a message.
func (p *pipeline) identify(m *message, topic []stream.Label) error {
	m.key, m.device, p.name = m.key[:0], stream.Labels(m.device[:0]).Append([]byte(m.origin)), p.name[:0]
	for i, label := range m.labels {
		if i > 0 {
			p.name = append(p.name, ',')
		}
		p.name = append(p.name, label.Value...)
	}
	m.device = stream.Labels(m.device).Append(p.name)
	m.labels = append(m.labels, topic...)
	for _, name := range p.keyLabels {
		i := slices.IndexFunc(m.labels, func(l stream.Label) bool { return l.Name == name })
		if i < 0 {
			return fmt.Errorf("the key needs the label %q, which is neither in the gateway's key and tags nor in the topic; add it to one, or change key", name)
		}
		m.key = stream.Labels(m.key).Append([]byte(m.labels[i].Value))
	}
	return nil
}
