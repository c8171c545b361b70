package runs

import (
	"bytes"
	"errors"
	"runtime"
	"slices"

	"github.com/klauspost/compress/s2"

	"weir/snapshots/changes"
)

const chunkSize = 60 << 10

// putFunc stores a record in the Base. It may keep the key, but not the value.
type putFunc func(key, value []byte) error

// builder writes a run.
type builder struct {
	run                      *run
	block, compressed, chunk []byte
	lastKey                  []byte
	summary                  summaryWriter
}

func newBuilder(id uint64) *builder { return &builder{run: &run{id: id}} }

// add takes the next change, in the order of keys.
func (b *builder) add(c changes.Change, put putFunc) error {
	if len(b.block) == 0 {
		b.lastKey = b.lastKey[:0]
	}
	b.block = appendRecord(b.block, b.lastKey, c)
	b.lastKey = append(b.lastKey[:0], c.Key...)
	b.summary.addKey(c.Key)
	b.run.add(c)
	if len(b.block) >= blockSize {
		b.endBlock()
		runtime.Gosched() // the agent has one thread, and its intake must not wait for a whole time slice
	}
	if len(b.chunk) >= chunkSize {
		return b.endChunk(put)
	}
	return nil
}

func (b *builder) endBlock() {
	start := len(b.chunk)
	if start > blockSize { // it is no small run, and append would get there through many sizes
		b.chunk = slices.Grow(b.chunk, max(chunkSize+blockSize-start, 0))
	}
	b.compressed = s2.Encode(b.compressed[:cap(b.compressed)], b.block)
	b.chunk = appendSealed(b.chunk, b.compressed)
	b.summary.endBlock(len(b.chunk)-start, b.lastKey)
	b.block = b.block[:0]
}

func (b *builder) endChunk(put putFunc) error {
	r, data := b.run, b.chunk
	c := &chunk{number: r.count, first: string(b.summary.first), last: string(b.lastKey)}
	r.chunks, b.chunk = append(r.chunks, c), b.chunk[:0]
	r.count++
	r.stored += uint64(len(data))
	if err := put(recordKey(chunkRecord, r.id, c.number), data); err != nil {
		return err
	}
	return put(recordKey(summaryRecord, r.id, c.number), b.summary.finish())
}

func (b *builder) finish(put putFunc) error {
	if len(b.block) > 0 {
		b.endBlock()
	}
	if len(b.chunk) == 0 {
		return nil
	}
	return b.endChunk(put)
}

// ErrOutOfOrder means that Pack was given records that are not sorted.
var ErrOutOfOrder = errors.New("the records are out of order")

// Pack fills a new Base, through put, with the records that fill adds. Those that go into runs must come in order.
func Pack(layout Layout, put func(key, value []byte) error, fill func(add func(key, value []byte) error) error) error {
	var groups []group
	var last []byte
	b := newBuilder(0)
	err := fill(func(key, value []byte) error {
		if bytes.Compare(key, layout.End) >= 0 {
			return put(key, value)
		}
		if bytes.Compare(key, last) <= 0 {
			return ErrOutOfOrder
		}
		last = append(last[:0], key...)
		if prefix := layout.Group(key); len(groups) == 0 || groups[len(groups)-1].prefix != string(prefix) {
			if err := b.finish(put); err != nil {
				return err
			}
			b.run = &run{id: uint64(len(groups))}
			groups = append(groups, group{prefix: string(prefix), runs: []*run{b.run}})
		}
		return b.add(changes.Change{Key: key, Value: value}, put)
	})
	if err == nil {
		err = b.finish(put)
	}
	if err != nil {
		return err
	}
	return put(manifestKey, encodeManifest(uint64(len(groups)), groups))
}
