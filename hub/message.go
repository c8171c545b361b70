// Package hub is the messages in which a gateway sends its windows' accumulators to another weir, which merges them.
package hub

import (
	"errors"
	"fmt"
	"slices"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

const (
	magic   = "weir"
	version = 1
)

// Message is the readings of one window that no earlier message had.
type Message struct {
	Origin   string // the gateway's state and pipeline
	Sequence int64
	Labels   []stream.Label // the key's, then the gateway's tags
	aggregates.Partial
	Closes bool // the window is complete for its key

	joinedFields string
	set          aggregates.Set
	device, key  stream.Labels
}

// Append appends the message's bytes.
func (m *Message) Append(b []byte) []byte {
	var joined stream.Labels
	for _, name := range m.Fields {
		joined = joined.AppendString(name)
	}
	m.joinedFields = string(joined)
	var c wire.Codec
	c.Write(b)
	m.code(&c)
	return c.Bytes()
}

// Decode replaces the message with the one in body.
func (m *Message) Decode(body []byte) error {
	var c wire.Codec
	c.Read(body)
	m.Set = &m.set
	if newer := m.code(&c); newer {
		return errors.New("these accumulators are from a newer weir; upgrade the hub")
	}
	m.Fields = stream.SplitLabels(m.Fields[:0], m.joinedFields)
	if c.Err() != nil || len(m.Fields) < len(m.Set.Cells) {
		return errors.New("this is not a message of accumulators; give the gateway's upstream format: accumulators")
	}
	return nil
}

func (m *Message) code(c *wire.Codec) (newer bool) {
	writtenMagic, writtenVersion := magic, version
	c.String(&writtenMagic)
	c.Require(writtenMagic == magic)
	wire.Small(c, &writtenVersion)
	c.Require(writtenVersion == version)
	c.String(&m.Origin)
	c.Int(&m.Sequence)
	for i := range wire.List(c, &m.Labels) {
		c.String(&m.Labels[i].Name)
		c.String(&m.Labels[i].Value)
	}
	c.Time(&m.Start)
	c.Time(&m.End)
	c.Require(-stream.Limit <= m.Start && m.Start < m.End && m.End <= stream.Limit)
	c.Flags(&m.Closes)
	c.String(&m.joinedFields)
	m.Set.Code(c, len(m.joinedFields))
	return writtenVersion > version
}

// Mark is how far the message says that its key is complete, or -stream.Forever.
func (m *Message) Mark() stream.Time {
	if m.Closes {
		return m.End
	}
	return -stream.Forever
}

// DeviceLabels names the parts of the device that Identify returns: to a hub, each key of each gateway is one.
var DeviceLabels = []string{"origin", "key"}

// Identify names the message's device and its key, which may also use the labels of its topic.
// Both are valid until the next call.
func (m *Message) Identify(keyLabels []string, topic []stream.Label) (device, key stream.Labels, err error) {
	values := m.key[:0]
	for i, label := range m.Labels {
		if i > 0 {
			values = append(values, ',')
		}
		values = append(values, label.Value...)
	}
	m.device, m.key = m.device[:0].AppendString(m.Origin).Append(values), values[:0]
	m.Labels = append(m.Labels, topic...)
	for _, name := range keyLabels {
		i := slices.IndexFunc(m.Labels, func(l stream.Label) bool { return l.Name == name })
		if i < 0 {
			return nil, nil, fmt.Errorf("the key needs the label %q, which is neither in the gateway's key and tags nor in the topic; add it to one, or change key", name)
		}
		m.key = m.key.AppendString(m.Labels[i].Value)
	}
	return m.device, m.key, nil
}
