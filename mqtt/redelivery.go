package mqtt

import (
	"github.com/cespare/xxhash/v2"
)

const (
	idCycle     = 65535 // packet ids run from 1 to this, then from 1 again
	idHorizon   = 32768 // a receipt this many ids behind the newest is dropped
	hashedBytes = 4096  // of a payload; a message past the size limit keeps this much
	// quickReuses is how many backward steps show a broker that hands out the lowest free id.
	quickReuses = 3
)

// receipt identifies a QoS 1 message that has been counted. It is packed, as 32,768 are kept.
type receipt struct {
	id   uint16
	hash [2]uint16
}

func receiptOf(p *Publish) receipt {
	sum := xxhash.Sum64(p.Topic)*31 + xxhash.Sum64(p.Payload[:min(len(p.Payload), hashedBytes)]) + uint64(p.Size)
	return receipt{id: p.ID, hash: [2]uint16{uint16(sum), uint16(sum >> 16)}}
}

// receipts lists the latest messages in the order that they were counted.
//
// After a reconnection the broker first sends again what it has no acknowledgement for, in order,
// with the same ids and the DUP flag. Some of those weir has counted and some it never read, and
// only this list tells them apart.
type receipts struct {
	ring         []receipt
	first, count int
	span         int // forward id steps from the oldest to the newest
	reuses       int // backward steps since the ids last ran half a cycle without one
}

func (r *receipts) at(i int) receipt { return r.ring[(r.first+i)%idHorizon] }

func stepsBetween(from, to uint16) int {
	return (int(to)-int(from)+idCycle-1)%idCycle + 1
}

// add remembers a message, and returns how many ids the broker skipped before it.
func (r *receipts) add(next receipt) (skipped int) {
	if r.ring == nil {
		r.ring = make([]receipt, idHorizon)
	}
	if r.count > 0 {
		steps := stepsBetween(r.at(r.count-1).id, next.id)
		r.span += steps
		switch {
		case steps >= idHorizon:
			r.reuses = min(r.reuses+1, quickReuses)
			r.clear()
		case r.span >= idHorizon:
			r.reuses = 0
			fallthrough
		default:
			skipped = steps - 1
		}
	}
	for r.span >= idHorizon {
		following := next
		if r.count > 1 {
			following = r.at(1)
		}
		r.span -= stepsBetween(r.at(0).id, following.id)
		r.first, r.count = (r.first+1)%idHorizon, r.count-1
	}
	r.ring[(r.first+r.count)%idHorizon] = next
	r.count++
	return skipped
}

// find returns the place of want at or after from, or -1.
func (r *receipts) find(want receipt, from int) int {
	for i := from; i < r.count; i++ {
		if r.at(i) == want {
			return i
		}
	}
	return -1
}

func (r *receipts) clear() { r.first, r.count, r.span = 0, 0, 0 }

// unreliable reports that ids come round so soon that a new message could pass for a repeat.
func (r *receipts) unreliable() bool { return r.reuses >= quickReuses }
