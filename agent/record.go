package agent

import (
	"encoding/binary"
	"errors"

	"weir/state/wire"
	"weir/stream"
)

// A journal record is a sequence of entries: a tag, then two byte strings, each after its
// length as a uvarint. The tags are part of the disk format.
const (
	timeEntry      = 'T' // running time and wall clock, as encodeNow writes them
	messageEntry   = 'M' // topic; payload
	progressEntry  = 'P' // the kind of source; its progress
	outboxEntry    = 'O' // how far the upstreams have got
	settingsEntry  = 'S' // settings, as JSON
	distrustEntry  = 'D' // the salt, 8 bytes
	keyBytesEntry  = 'K' // what the keys take on disk, 8 bytes
	listeningEntry = 'L' // from which running time, 8 bytes; a byte if the source can be heard, and otherwise none
)

// The agent's records in a checkpoint.
const (
	settingsKey    = "a/settings"
	clockKey       = "a/clock"
	progressPrefix = "a/progress/" // then the kind of source
)

var errRecord = errors.New("a journal record cannot be read")

func appendEntry(record []byte, tag byte, first, second []byte) []byte {
	return wire.AppendBlob(wire.AppendBlob(append(record, tag), first), second)
}

func eachEntry(record []byte, visit func(tag byte, first, second []byte) error) error {
	var c wire.Codec
	c.Read(record)
	for c.More() {
		var tag byte
		wire.Byte(&c, &tag)
		first, second := c.Blob(nil), c.Blob(nil)
		if c.Failed() {
			return errRecord
		}
		if err := visit(tag, first, second); err != nil {
			return err
		}
	}
	return nil
}

const nowBytes = 16

func encodeNow(now stream.Now) (b [nowBytes]byte) {
	binary.LittleEndian.PutUint64(b[:], uint64(now.Running))
	binary.LittleEndian.PutUint64(b[8:], uint64(now.Wall))
	return b
}

func decodeNow(b []byte) (stream.Now, error) {
	if len(b) != nowBytes {
		return stream.Now{}, errRecord
	}
	return stream.Now{Running: stream.Running(binary.LittleEndian.Uint64(b)), Wall: stream.Time(binary.LittleEndian.Uint64(b[8:]))}, nil
}
