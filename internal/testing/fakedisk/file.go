package fakedisk

import (
	"io"
	"math/rand/v2"
	"slices"
)

// inode is a file's content as it is seen, and the edits since its last sync.
type inode struct {
	data     []byte
	unsynced []edit
}

// edit is a write, or a truncation to offset, with what it takes to undo it.
type edit struct {
	offset   int
	written  []byte
	truncate bool
	oldSize  int
	replaced []byte
}

func (n *inode) resize(size int) {
	n.data = append(n.data, make([]byte, max(size-len(n.data), 0))...)[:size]
}

func (n *inode) put(offset int, b []byte) {
	if len(b) > 0 {
		n.resize(max(len(n.data), offset+len(b)))
		copy(n.data[offset:], b)
	}
}

func (n *inode) apply(e edit) {
	if e.truncate {
		n.resize(e.offset)
	}
	n.put(e.offset, e.written)
}

func (n *inode) edit(e edit) {
	e.oldSize = len(n.data)
	e.replaced = n.data[min(e.offset, len(n.data)):]
	if !e.truncate {
		e.replaced = e.replaced[:min(len(e.written), len(e.replaced))]
	}
	e.replaced = slices.Clone(e.replaced)
	n.apply(e)
	n.unsynced = append(n.unsynced, e)
}

func (n *inode) cutPower(random *rand.Rand, sector int) {
	for _, e := range slices.Backward(n.unsynced) {
		n.resize(e.oldSize)
		n.put(e.offset, e.replaced)
	}
	for _, e := range n.unsynced {
		switch random.IntN(4) {
		case 0:
			n.apply(e)
		case 1:
			e.written = tear(e.written, random)
			n.apply(e)
		case 2:
			n.tearSectors(e, random, sector)
		}
	}
	n.unsynced = nil
}

// tearSectors leaves each sector that a write touches as it was, as it was written, or spoiled.
// A device writes whole sectors, so a spoiled one also loses bytes that the write did not cover.
func (n *inode) tearSectors(e edit, random *rand.Rand, sector int) {
	end := e.offset + len(e.written)
	for from := e.offset; from < end; {
		start := from / sector * sector
		to := min(start+sector, end)
		fate := random.IntN(6)
		if fate > 1 {
			n.put(from, e.written[from-e.offset:to-e.offset])
		}
		if fate == 5 {
			tear(n.data[start:min(start+sector, len(n.data))], random)
		}
		from = to
	}
}

// tear cuts a write short, or turns a stretch of it to zeros or to garbage.
func tear(b []byte, random *rand.Rand) []byte {
	if len(b) == 0 {
		return b
	}
	from := random.IntN(len(b))
	stretch := b[from : from+1+random.IntN(len(b)-from)]
	switch random.IntN(3) {
	case 0:
		return b[:from]
	case 1:
		clear(stretch)
	default:
		for i := range stretch {
			stretch[i] = byte(random.Uint32())
		}
	}
	return b
}

type file struct {
	disk    *Disk
	process int
	inode   *inode
}

func (f *file) ReadAt(b []byte, offset int64) (n int, err error) {
	err = f.disk.read(f.process, func() error {
		if n = copy(b, f.inode.data[min(int(offset), len(f.inode.data)):]); n < len(b) {
			return io.EOF
		}
		return nil
	})
	return n, err
}

func (f *file) WriteAt(b []byte, offset int64) (n int, err error) {
	err = f.disk.write(f.process, true, func(fault error) {
		if n = len(b); !f.disk.happens(fault) && n > 0 {
			n = f.disk.random.IntN(n)
		}
		f.inode.edit(edit{offset: int(offset), written: slices.Clone(b[:n])})
	})
	return n, err
}

func (f *file) Size() (size int64, err error) {
	err = f.disk.read(f.process, func() error {
		size = int64(len(f.inode.data))
		return nil
	})
	return size, err
}

func (f *file) WriteSectors() int64 { return int64(f.disk.sector) }

func (f *file) Truncate(size int64) error {
	return f.disk.write(f.process, false, func(fault error) {
		if f.disk.happens(fault) {
			f.inode.edit(edit{offset: int(size), truncate: true})
		}
	})
}

func (f *file) Sync() error {
	return f.disk.write(f.process, false, func(fault error) {
		if f.disk.happens(fault) {
			f.inode.unsynced = nil
		}
	})
}

func (f *file) Close() error { return nil }
