package snapshots

import "io"

// This file is all that knows how format 1 laid out its files. Package migrate knows its records.

// format1Frames reads a journal file of format 1, in which frames follow each other with no gap and each body is an S2 block.
type format1Frames struct {
	window
	offset, spoiledEnd int64
	body               []byte
}

func (r *format1Frames) spoiled() int64 { return r.spoiledEnd }

func (r *format1Frames) next() (frame, error) {
	for r.size-r.offset >= headerSize {
		start := r.offset
		header, err := r.read(start, headerSize)
		if err != nil {
			return frame{}, err
		}
		h, sound := parseHeader(header, start)
		if !sound {
			r.offset++
			continue
		}
		r.offset += headerSize + h.length
		if r.offset > r.size {
			break
		}
		block, err := r.read(start+headerSize, h.length)
		if err != nil {
			return frame{}, err
		}
		if h.matches(block) {
			r.body = append(append(r.body[:0], s2Record), block...)
			return frame{number: h.number, start: start, end: r.offset, body: r.body}, nil
		}
	}
	r.spoiledEnd = r.size
	return frame{}, io.EOF
}
