package snapshots

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/s2"
)

// A frame is a header (magic, record number, length, the body's checksum, its own checksum) and a body.
const (
	frameMagic    = "\xf7wj1"
	headerSize    = 24
	maxRecordSize = 512 << 20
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

// sealFrame fills in the header of a frame whose body is in place.
func sealFrame(frame []byte, number uint64, offset int64) []byte {
	body := frame[headerSize:]
	header := append(frame[:0], frameMagic...)
	header = binary.BigEndian.AppendUint64(header, number)
	header = binary.BigEndian.AppendUint32(header, uint32(len(body)))
	header = binary.BigEndian.AppendUint32(header, crc32.ChecksumIEEE(body))
	binary.BigEndian.PutUint32(frame[len(header):], headerSum(header, offset))
	return frame
}

// encodeFrame builds a frame whose body is an S2 block, in buffer if that is large enough.
func encodeFrame(buffer []byte, number uint64, offset int64, record []byte) []byte {
	buffer = slices.Grow(buffer[:0], headerSize+s2.MaxEncodedLen(len(record)))
	body := s2.Encode(buffer[headerSize:cap(buffer)], record)
	return sealFrame(buffer[:headerSize+len(body)], number, offset)
}

// decompress decodes an S2 block into buffer, if that is large enough.
func decompress(buffer, block []byte) ([]byte, error) {
	if size, err := s2.DecodedLen(block); err != nil || size > maxRecordSize {
		return nil, s2.ErrCorrupt
	}
	return s2.Decode(buffer[:cap(buffer)], block)
}
