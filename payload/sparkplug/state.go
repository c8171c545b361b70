package sparkplug

import (
	"errors"
	"maps"
	"slices"

	"weir/state/wire"
)

// The state is a version, and then each certificate as its node, its device, its bdSeq, its metrics
// and its aliases. Version 2 adds whether the birth was seen, the node's own state, and which metrics are transient.
const stateVersion = 2

var errBadState = errors.New("the saved Sparkplug births are damaged or from a newer weir")

// AppendState appends nothing if no node is alive.
func (f *Format) AppendState(b []byte) []byte {
	if len(f.births.nodes) == 0 {
		return b
	}
	var c wire.Codec
	c.Write(append(b, stateVersion))
	f.births.each(func(key, device string, n *node) {
		c.Text(&key)
		c.Text(&device)
		n.devices[device].code(&c, stateVersion)
		n.code(&c)
	})
	return c.Bytes()
}

// Restore replaces the births with what AppendState wrote. After an error there are none.
func (f *Format) Restore(b []byte) error {
	f.births = births{}
	if len(b) == 0 {
		return nil
	}
	var restored births
	var c wire.Codec
	version := b[0]
	c.Read(b[1:])
	c.Require(version == 1 || version == stateVersion)
	for c.More() && !c.Failed() {
		var key, device string
		c.Text(&key)
		c.Text(&device)
		born := newCertificate()
		born.code(&c, version)
		if restored.find([]byte(key), []byte(device)) != nil || restored.add([]byte(key), []byte(device), born) != nil {
			return errBadState
		}
		if version > 1 {
			restored.nodes[key].code(&c)
		}
	}
	if c.Failed() {
		return errBadState
	}
	f.births = restored
	return nil
}

func (n *progress) code(c *wire.Codec) {
	c.Uint(&n.time)
	c.Int(&n.heard)
	wire.Byte(c, &n.seq)
	c.Flags(&n.hasSeq, &n.hasGap)
}

func (born *certificate) code(c *wire.Codec, version byte) {
	isKnown := born.isKnown()
	if version > 1 {
		c.Flags(&isKnown)
	}
	if !isKnown {
		born.names, born.metrics = nil, nil
		return
	}
	c.Uint(&born.session)
	names := slices.Sorted(maps.Keys(born.metrics))
	for _, name := range wire.Counted(c, &names) {
		declared := born.metrics[name]
		datatype := uint64(declared.datatype)
		c.Text(&name)
		c.Uint(&datatype)
		if version > 1 {
			c.Flags(&declared.isTransient)
		}
		declared.datatype = uint32(datatype)
		born.metrics[name] = declared
	}
	aliases := slices.Sorted(maps.Keys(born.names))
	for _, alias := range wire.Counted(c, &aliases) {
		name := born.names[alias]
		c.Text(&name)
		c.Uint(&alias)
		born.names[alias] = name
	}
}
