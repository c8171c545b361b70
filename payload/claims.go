package payload

import (
	"encoding/binary"

	"weir/state/wire"
)

// Claims are never given up, so their number is bounded: to about 10 MiB of memory. Those of one
// device's field leave room for wider ones, which then keep signals apart by renaming more of them.
const (
	maxFieldClaims = 150_000
	maxClaims      = 220_000
	claimBytes     = 8 + 4
)

// claims says which signal was first to have each name. Both are known by their hashes.
type claims struct {
	owners map[uint64]uint32
	log    []byte // each claim, in the order in which they were made
}

// standing is how a signal stands to a name.
type standing uint8

const (
	unclaimed standing = iota
	own
	foreign
)

func (c *claims) look(name uint64, signal uint32) standing {
	switch owner, isClaimed := c.owners[name]; {
	case !isClaimed:
		return unclaimed
	case owner == signal:
		return own
	}
	return foreign
}

// take gives an unclaimed name to the signal, unless there are as many claims as the limit.
func (c *claims) take(name uint64, signal uint32, limit int) standing {
	before := c.look(name, signal)
	if before != unclaimed || len(c.owners) >= limit {
		return before
	}
	if c.owners == nil {
		c.owners = map[uint64]uint32{}
	}
	c.owners[name] = signal
	c.log = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(c.log, name), signal)
	return own
}

func (c *claims) code(codec *wire.Codec) {
	log := codec.Blob(c.log)
	if !codec.Reading() {
		return
	}
	codec.Require(len(log)%claimBytes == 0)
	for ; len(log) >= claimBytes; log = log[claimBytes:] {
		c.take(binary.LittleEndian.Uint64(log), binary.LittleEndian.Uint32(log[8:]), maxClaims)
	}
}

// mix makes one hash of two, which depends on their order. It is part of the disk format.
func mix(a, b uint64) uint64 {
	const odd = 0x9E3779B97F4A7C15
	return (a^a>>32)*odd + b
}
