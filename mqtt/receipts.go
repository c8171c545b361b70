package mqtt

import (
	"iter"
	"math"
)

const (
	lastID    = math.MaxUint16 // packet ids run from 1 to this, then from 1 again
	idHorizon = 32768          // a receipt this many ids behind the newest is dropped
)

// receipt identifies a QoS 1 message that has been taken.
type receipt struct {
	id   uint16
	hash uint32 // 0 stands for no receipt
}

func receiptOf(p *Publish) receipt {
	if len(p.Payload) <= hashedBytes || p.Digest == 0 {
		return receipt{p.ID, uint32(p.Digest)}
	}
	start := p.Message // all that is kept of it if the size limit is lowered
	start.Payload = start.Payload[:hashedBytes]
	return receipt{p.ID, uint32(start.Hash())}
}

// receipts holds the hash of the latest message under each packet id.
//
// A broker sends again what it has no acknowledgement for. Some of that weir has counted and some it never
// read. If the broker keeps its ids, and hands them out in rising order, this table tells the two apart.
type receipts struct {
	hashes *[idHorizon]uint32
	newest uint16
	span   int // how many ids the table covers, up to the newest
}

func (r *receipts) empty() bool { return r.span == 0 }
func (r *receipts) full() bool  { return r.span == idHorizon }
func (r *receipts) clear()      { r.span = 0 }

// wrapped reports that the table reaches back past the last id.
func (r *receipts) wrapped() bool { return r.span > int(r.newest) }

func (r *receipts) covers(id uint16) bool { return int(r.newest-id) < r.span }

// behind reports that id is the newest, or less than half a cycle before it.
func (r *receipts) behind(id uint16) bool { return !r.empty() && r.newest-id < idHorizon }

// skipped returns how many ids lie between the newest and a later one.
func (r *receipts) skipped(id uint16) int {
	return (int(id) - int(r.newest) + lastID - 1) % lastID
}

// at returns the hash under an id, or 0.
func (r *receipts) at(id uint16) uint32 {
	if !r.covers(id) {
		return 0
	}
	return r.hashes[id%idHorizon]
}

func (r *receipts) has(want receipt) bool { return want.hash != 0 && r.at(want.id) == want.hash }

// add makes a receipt the newest. If its id goes back, the others are forgotten.
func (r *receipts) add(next receipt) {
	if r.hashes == nil {
		r.hashes = new([idHorizon]uint32)
	}
	if r.empty() || r.behind(next.id) {
		r.newest, r.span = next.id-1, 0
	}
	for r.newest != next.id {
		r.newest++
		r.hashes[r.newest%idHorizon] = 0
		r.span = min(r.span+1, idHorizon)
	}
	r.hashes[next.id%idHorizon] = next.hash
}

// addLate adds a receipt that is behind the newest.
func (r *receipts) addLate(late receipt) {
	if !r.behind(late.id) {
		return
	}
	for !r.covers(late.id) {
		r.hashes[(r.newest-uint16(r.span))%idHorizon] = 0
		r.span++
	}
	r.hashes[late.id%idHorizon] = late.hash
}

// all yields the receipts in the order of their ids.
func (r *receipts) all() iter.Seq[receipt] {
	return func(yield func(receipt) bool) {
		for back := r.span - 1; back >= 0; back-- {
			id := r.newest - uint16(back)
			if hash := r.at(id); hash != 0 && !yield(receipt{id, hash}) {
				return
			}
		}
	}
}
