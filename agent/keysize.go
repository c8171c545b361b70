package agent

import (
	"encoding/binary"
	"math/bits"
)

// keyMeasure ties the graph's reckoning of its keys' size to the checkpoints.
type keyMeasure struct {
	next     uint64 // how many checkpoints must be done for there to be a new size
	wasFull  bool   // at the last step
	reported bool
}

// promisedBytes is what the known keys will take once they have windows, and outdated copies between merges.
// They are never refused, so where the database cannot grow past a size, that room is theirs from the start.
func (a *Agent) promisedBytes() (bytes int64) {
	const ordinaryKey = 256
	if bits.UintSize == 32 {
		for _, p := range a.graph.Stats() {
			bytes += int64(p.Keys) * ordinaryKey
		}
	}
	return bytes
}

// measureKeys corrects the graph's reckoning after a checkpoint. Small errors are left, as each correction is journaled.
func (a *Agent) measureKeys() {
	const tolerance = 64 // the limit over this
	m, c, limit := &a.keys, &a.checkpoints, int64(a.settings.Limits.StateSize)
	if c.Done >= m.next && !c.underWay && c.gathering == nil {
		m.next = c.Done + 1
		reckoned, unsaved := a.graph.KeyBytes()
		actual := max(a.Store.KeyBytes()+unsaved, a.promisedBytes())
		isFull := actual >= limit
		if max(actual-reckoned, reckoned-actual) > limit/tolerance || isFull != a.graph.Full() {
			a.graph.SetKeyBytes(actual)
			a.record = appendEntry(a.record, keyBytesEntry, binary.LittleEndian.AppendUint64(nil, uint64(actual)), nil)
		}
		if isFull && !m.reported {
			a.Log.Error("the keys on disk have reached limits.state_size; new devices are refused, and the known ones carry on", "bytes", actual)
		}
		m.reported = isFull
	}
	if a.graph.Full() && !m.wasFull { // new records are reckoned as they are before compression
		c.requested = true
	}
	m.wasFull = a.graph.Full()
}
