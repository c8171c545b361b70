package snapshots

import (
	"encoding/binary"
	"maps"
	"slices"

	"weir/state/wire"
)

// maxNotes bounds one upstream's notes. Past it, each new one takes the place of any other.
const maxNotes = 1 << 17

// A notebook is what must be remembered of the results that an upstream has had.
type notebook struct {
	byKey          map[uint64]string
	version, saved uint64
}

func (n *notebook) full() bool { return len(n.byKey) >= maxNotes }

func (n *notebook) put(key uint64, value string) {
	if n.byKey == nil {
		n.byKey = map[uint64]string{}
	}
	if _, known := n.byKey[key]; !known && n.full() {
		for other := range n.byKey {
			delete(n.byKey, other)
			break
		}
	}
	n.byKey[key] = value
	n.version++
}

func (n *notebook) number(key uint64) (int64, bool) {
	value, size := binary.Varint([]byte(n.byKey[key]))
	return value, size > 0 && size == len(n.byKey[key])
}

func (n *notebook) encode() (b []byte) {
	for _, key := range slices.Sorted(maps.Keys(n.byKey)) {
		b = wire.AppendBlob(binary.BigEndian.AppendUint64(b, key), n.byKey[key])
	}
	return b
}

func (n *notebook) decode(b []byte) {
	var c wire.Codec
	for c.Read(b); c.More(); {
		key, value := c.Take(8), c.Blob(nil)
		if c.Failed() {
			break
		}
		n.put(binary.BigEndian.Uint64(key), string(value))
	}
	n.saved = n.version
}

// Note keeps a few bytes for the sender. They become durable together with its progress.
func (q *Queue) Note(key uint64, value string) {
	q.outbox.lock.Lock()
	defer q.outbox.lock.Unlock()
	q.note(key, value)
}

// Noted returns what Note was last given for the key, or nothing.
func (q *Queue) Noted(key uint64) string {
	q.outbox.lock.Lock()
	defer q.outbox.lock.Unlock()
	return q.notes.byKey[key]
}

func (q *Queue) note(key uint64, value string) {
	if q.notes.byKey[key] != value {
		q.outbox.record(&event{kind: noteEvent, queue: q.name, number: key, text: value})
	}
}

func (q *Queue) raiseNote(key uint64, to int64) {
	if old, known := q.notes.number(key); !known || old < to {
		q.noteNumber(key, to)
	}
}

func (q *Queue) noteNumber(key uint64, n int64) { q.note(key, string(binary.AppendVarint(nil, n))) }
