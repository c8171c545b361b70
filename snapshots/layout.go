package snapshots

import (
	"encoding/binary"

	"weir/snapshots/boltfile"
	"weir/snapshots/changes"
	"weir/snapshots/runs"
	"weir/state"
)

// The first byte of a database key says whose the record is. Package runs has p, r and s.
const (
	statePrefix    = 'k'
	positionPrefix = 'l'
	storePrefix    = 'm'
	outboxPrefix   = 'o'
	repairPrefix   = 'q'
)

var (
	positionKey = []byte{positionPrefix}   // the first journal record that the checkpoint lacks
	damageKey   = []byte{storePrefix, 'd'} // losses that no checkpoint has yet taken into account
	salvageKey  = []byte{repairPrefix}     // the records may be outdated
)

// runLayout puts the checkpoint and its position in runs. The outbox's blocks are large already, and stay out.
var runLayout = runs.Layout{
	End: []byte{storePrefix},
	Group: func(key []byte) []byte {
		if len(key) == 0 {
			return key
		}
		return key[:1+len(state.Group(key[1:]))]
	},
	WrittenOnce: func(group string) bool { return len(group) > 1 && group[1] == state.HistoryRecord },
}

func putPosition(list *changes.List, position uint64) {
	list.Put(positionPrefix, nil, binary.BigEndian.AppendUint64(nil, position))
}

// createDatabase makes a database of the records that fill adds, in order. It appears whole or not at all.
func createDatabase(path string, fill func(add func(key, value []byte) error) error) error {
	return boltfile.Create(path, func(put func(key, value []byte) error) error {
		return runs.Pack(runLayout, put, func(add func(key, value []byte) error) error {
			return fill(func(key, value []byte) error { return add(currentKey(key), value) })
		})
	})
}
