package snapshots

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"syscall"

	"github.com/klauspost/compress/s2"
)

// A frame is a header (magic, record number, length, the body's checksum, its own checksum) and an S2 block.
const (
	frameMagic    = "\xf7wj1"
	headerSize    = 24
	maxRecordSize = 512 << 20
	sectorSize    = 4096
)

// headerSum covers the frame's offset too, so that a frame quoted inside a message is not taken for one.
func headerSum(header []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset), crc32.IEEETable, header[:headerSize-4])
}

var errChecksum = errors.New("a checksum does not match")

type frameHeader struct {
	number uint64
	length int64
	sum    uint32
}

func parseHeader(b []byte, offset int64) (frameHeader, bool) {
	h := frameHeader{binary.BigEndian.Uint64(b[4:]), int64(binary.BigEndian.Uint32(b[12:])), binary.BigEndian.Uint32(b[16:])}
	return h, string(b[:4]) == frameMagic && binary.BigEndian.Uint32(b[20:]) == headerSum(b, offset) && h.length <= 2*maxRecordSize
}

func (h frameHeader) matches(body []byte) bool { return crc32.ChecksumIEEE(body) == h.sum }

// encodeFrame builds a frame in buffer, if that is large enough.
func encodeFrame(buffer []byte, number uint64, offset int64, record []byte) []byte {
	buffer = slices.Grow(buffer[:0], headerSize+s2.MaxEncodedLen(len(record)))
	body := s2.Encode(buffer[headerSize:cap(buffer)], record)
	header := append(buffer, frameMagic...)
	header = binary.BigEndian.AppendUint64(header, number)
	header = binary.BigEndian.AppendUint32(header, uint32(len(body)))
	header = binary.BigEndian.AppendUint32(header, crc32.ChecksumIEEE(body))
	header = binary.BigEndian.AppendUint32(header, headerSum(header, offset))
	return header[:headerSize+len(body)]
}

// decompress decodes an S2 block into buffer, if that is large enough.
func decompress(buffer, block []byte) ([]byte, error) {
	if size, err := s2.DecodedLen(block); err != nil || size > maxRecordSize {
		return nil, s2.ErrCorrupt
	}
	return s2.Decode(buffer[:cap(buffer)], block)
}

type frame struct {
	number     uint64
	start, end int64
	body       []byte
}

// frameReader finds the sound frames in a segment, whatever lies between them.
type frameReader struct {
	file         io.ReaderAt
	offset, size int64
	buffer       []byte
}

// next returns a frame that is valid until the next call, or io.EOF.
func (r *frameReader) next() (frame, error) {
	for r.size-r.offset >= headerSize {
		start := r.offset
		header, err := r.read(start, headerSize)
		if err != nil {
			return frame{}, err
		}
		h, ok := parseHeader(header, start)
		if !ok {
			if err := r.seekMagic(); err != nil {
				return frame{}, err
			}
			continue
		}
		r.offset += headerSize + h.length
		if r.offset > r.size {
			break
		}
		body, err := r.read(start+headerSize, int(h.length))
		if err != nil {
			return frame{}, err
		}
		if h.matches(body) {
			return frame{number: h.number, start: start, end: r.offset, body: body}, nil
		}
	}
	return frame{}, io.EOF
}

// seekMagic moves on to the next byte that could start a frame.
func (r *frameReader) seekMagic() error {
	for r.offset++; r.offset < r.size; {
		window, err := r.read(r.offset, int(min(sectorSize-r.offset%sectorSize, r.size-r.offset)))
		if err != nil {
			return err
		}
		if i := bytes.IndexByte(window, frameMagic[0]); i >= 0 {
			r.offset += int64(i)
			break
		}
		r.offset += int64(len(window))
	}
	return nil
}

// read gives zeros for a sector that the card cannot read, which makes that damage like any other.
func (r *frameReader) read(offset int64, size int) ([]byte, error) {
	r.buffer = slices.Grow(r.buffer[:0], size)[:size]
	n, err := r.file.ReadAt(r.buffer, offset)
	switch {
	case n == size:
	case errors.Is(err, syscall.EIO), errors.Is(err, io.EOF):
		clear(r.buffer[n:])
	default:
		return nil, err
	}
	return r.buffer, nil
}
