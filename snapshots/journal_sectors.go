package snapshots

import (
	"errors"
	"io"
	"slices"
	"syscall"
	"unsafe"
)

// In the journal a frame starts a sector, and no other frame shares its last, so a torn write harms nothing that
// was synced before. Each further sector of a frame starts with a zero. The first byte of a sector is thus never
// a message's, and nothing that a reused file still holds can be a frame unless weir wrote it as one.
const (
	sectorSize = 512
	pageSize   = 4096 // what a write covers if it goes through the page cache
)

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// spreadSize is how many bytes a frame takes with the zeros that start its further sectors.
func spreadSize(frameSize int64) int64 { return frameSize + (frameSize-2)/(sectorSize-1) }

// spread moves a frame apart over its sectors and pads it to a multiple of unit, within its capacity.
func spread(frame []byte, unit int64) []byte {
	size := spreadSize(int64(len(frame)))
	sectors := frame[:roundUp(size, unit)]
	clear(sectors[size:])
	for n := (size - 1) / sectorSize; n > 0; n-- {
		from := n*(sectorSize-1) + 1
		copy(sectors[n*sectorSize+1:], frame[from:min(from+sectorSize-1, int64(len(frame)))])
		sectors[n*sectorSize] = 0
	}
	return sectors
}

// gather undoes spread, in place.
func gather(sectors []byte) []byte {
	frame := sectors[:min(len(sectors), sectorSize)]
	for at := sectorSize; at < len(sectors); at += sectorSize {
		frame = append(frame, sectors[at+1:min(at+sectorSize, len(sectors))]...)
	}
	return frame
}

// aligned returns b from its first byte that a device can read directly.
func aligned(b []byte) []byte { return b[-uintptr(unsafe.Pointer(&b[0]))%sectorSize:] }

type frame struct {
	number     uint64
	start, end int64
	body       []byte
}

// frames are the sound ones in a segment, whatever lies between them.
type frames interface {
	// next returns a frame that is valid until the next call, or io.EOF.
	next() (frame, error)
	// spoiled is where the last unsound frame so far ends, or 0.
	spoiled() int64
}

// sectorFrames reads a segment. Frames numbered below first are from an earlier life of its file.
type sectorFrames struct {
	window
	first              uint64
	offset, spoiledEnd int64
	buffer             []byte
}

func (r *sectorFrames) spoiled() int64 { return r.spoiledEnd }

func (r *sectorFrames) next() (frame, error) {
	for r.size-r.offset >= headerSize {
		start := r.offset
		r.offset += sectorSize
		header, err := r.read(start, headerSize)
		if err != nil {
			return frame{}, err
		}
		h, sound := parseHeader(header, start)
		if string(header[:len(frameMagic)]) != frameMagic || h.number < r.first {
			continue
		}
		size := spreadSize(headerSize + h.length)
		if !sound || start+size > r.size {
			r.spoiledEnd = min(r.offset, r.size)
			continue
		}
		sectors, err := r.read(start, size)
		if err != nil {
			return frame{}, err
		}
		r.buffer = append(r.buffer[:0], sectors...)
		body := gather(r.buffer)[headerSize:]
		if h.matches(body) {
			r.offset = roundUp(start+size, sectorSize)
			return frame{number: h.number, start: start, end: r.offset, body: body}, nil
		}
		r.spoiledEnd = start + size
	}
	return frame{}, io.EOF
}

// window reads a file ahead of need.
type window struct {
	file  io.ReaderAt
	size  int64
	start int64
	held  []byte
}

// read returns bytes that are valid until the next call. It gives zeros for
// a page that the card cannot read, which makes that damage like any other.
func (w *window) read(offset, size int64) ([]byte, error) {
	const readAhead = 64 << 10
	if offset < w.start || offset+size > w.start+int64(len(w.held)) {
		length := int(max(size, min(readAhead, w.size-offset)))
		w.start, w.held = offset, slices.Grow(w.held[:0], length)[:length]
		if err := w.fill(); err != nil {
			return nil, err
		}
	}
	return w.held[offset-w.start:][:size], nil
}

func (w *window) fill() error {
	for done := 0; done < len(w.held); {
		n, err := w.file.ReadAt(w.held[done:], w.start+int64(done))
		if err != nil && !errors.Is(err, syscall.EIO) && !errors.Is(err, io.EOF) {
			return err
		}
		done += n
		nextPage := min(int(roundUp(w.start+int64(done)+1, pageSize)-w.start), len(w.held))
		clear(w.held[done:nextPage])
		done = nextPage
	}
	return nil
}
