package upstream

import (
	"fmt"

	"weir/stream"
)

// batchLimit is the most that one request carries.
type batchLimit struct{ results, bytes int }

// A batch is the results of one Peek, encoded, and what has become of each. It lasts
// for as many requests as it takes, so that what a receiver has stored is not sent again.
type batch struct {
	records []byte
	entries []entry
	settled int // how many entries the queue has consumed
}

type entry struct {
	end     int // of its record
	verdict Verdict
	leftOut int // its values that the receiver cannot store
}

// fill replaces the batch with the results that are next in line. It reports whether more would not fit.
func (b *batch) fill(q Queue, to *receiver, limit batchLimit) (full bool, err error) {
	b.clear()
	_, err = q.Peek(limit.results, func(r *stream.Result) {
		if full {
			return
		}
		longer, err := to.encode(b.records, r)
		next := entry{end: len(longer)}
		switch {
		case err != nil:
			longer = longer[:len(b.records)]
			next = entry{end: len(longer), verdict: Verdict{Refusal: err}}
		case len(longer) > limit.bytes && len(b.records) > 0:
			b.records, full = longer[:len(b.records)], true
			return
		case len(longer) == len(b.records): // the receiver has no use for it
			next.verdict.Stored = true
		}
		if to.leftOut != nil {
			next.leftOut = to.leftOut(r)
		}
		b.records, b.entries = longer, append(b.entries, next)
	})
	if err != nil {
		return false, fmt.Errorf("read the outbox: %w", err)
	}
	return full, nil
}

func (b *batch) clear() { b.records, b.entries, b.settled = b.records[:0], b.entries[:0], 0 }

// shrink gives back the memory that a backlog or one huge result took.
func (b *batch) shrink() {
	if cap(b.records) > 2*batchBytes || cap(b.entries) > 2*batchResults {
		*b = batch{}
	}
}

func (b *batch) finished() bool { return b.settled == len(b.entries) }

func (b *batch) record(i int) []byte {
	if i == 0 {
		return b.records[:b.entries[0].end]
	}
	return b.records[b.entries[i-1].end:b.entries[i].end]
}

// request returns the first records that have no verdict, up to a number, and which entries they are.
func (b *batch) request(most int) (body []byte, sent []int) {
	size, sent := 0, make([]int, 0, min(most, len(b.entries)-b.settled))
	for i := b.settled; i < len(b.entries) && len(sent) < most; i++ {
		if !b.entries[i].verdict.given() {
			sent, size = append(sent, i), size+len(b.record(i))
		}
	}
	if size == len(b.records) {
		return b.records, sent
	}
	body = make([]byte, 0, size)
	for _, i := range sent {
		body = append(body, b.record(i)...)
	}
	return body, sent
}

// judged returns the entries that the queue may consume next: those up to the first that has no verdict.
func (b *batch) judged() []entry {
	end := b.settled
	for end < len(b.entries) && b.entries[end].verdict.given() {
		end++
	}
	return b.entries[b.settled:end]
}

// worthKeeping reports that the receiver has answered for a record that the queue cannot consume yet.
func (b *batch) worthKeeping() bool {
	for i := b.settled; i < len(b.entries); i++ {
		if b.entries[i].verdict.given() && len(b.record(i)) > 0 {
			return true
		}
	}
	return false
}
