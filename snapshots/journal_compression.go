package snapshots

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/s2"

	"weir/state/wire"
)

// A large record holds enough repetition of its own, and S2 with a Huffman code keeps up with any traffic. A small one comes from light
// traffic, where bytes count for more than CPU, so it is deflated against a dictionary: the start of the segment's
// small records. No record depends on another, so damage to one costs no more than itself.
const (
	smallRecordSize = 16 << 10
	dictionarySize  = 8 << 10
	// The dictionary is used once it has been written twice, this far apart.
	dictionaryCopies  = 2
	dictionarySpacing = 32 << 10
)

// The first byte of a journal frame's body.
const (
	s2Record       = 's' // an S2 block
	codedRecord    = 'h' // the lengths of the record and of its S2 block as uvarints, and the block in Huff0's four streams
	deflatedRecord = 'f' // the record's length as a uvarint, and a DEFLATE stream
	dictionaryCopy = 'd' // likewise, but it is no record
)

// dictionary is that of one segment.
type dictionary struct {
	text     []byte
	copies   int
	lastCopy int64 // where it starts
}

func (d *dictionary) learn(record []byte) {
	if d.copies == 0 && len(record) <= smallRecordSize {
		d.text = append(d.text, record[:min(len(record), dictionarySize-len(d.text))]...)
	}
}

func (d *dictionary) copyDue(offset int64) bool {
	farEnough := d.copies == 0 || offset >= d.lastCopy+dictionarySpacing
	return len(d.text) == dictionarySize && d.copies < dictionaryCopies && farEnough
}

func (d *dictionary) copied(offset int64) { d.copies, d.lastCopy = d.copies+1, offset }

// take keeps a frame's content if it is a copy of the dictionary, and says whether it is.
func (d *dictionary) take(f frame) bool {
	if len(f.body) == 0 || f.body[0] != dictionaryCopy {
		return false
	}
	if text, err := new(decompressor).inflate(f.body[1:], nil); err == nil {
		d.text = text
		d.copied(f.start)
	}
	return true
}

// maxBodySize bounds the body that a record makes.
func maxBodySize(recordSize int) int { return 1 + max(s2.MaxEncodedLen(recordSize), recordSize+64) }

// compressor makes the bodies of frames.
type compressor struct {
	deflated bytes.Buffer
	huffman  huff0.Scratch
}

// appendRecord appends a body within b's capacity. One of up to enough bytes is not worth making smaller.
func (c *compressor) appendRecord(b, record []byte, d *dictionary, enough int) []byte {
	block := s2.Encode(b[len(b)+1:cap(b)], record)
	if len(block) >= enough && len(record) <= smallRecordSize {
		var text []byte
		if d.copies >= dictionaryCopies {
			text = d.text
		}
		if deflated := c.deflate(record, text); len(deflated) < len(block) {
			return append(append(b, deflatedRecord), deflated...)
		}
	}
	if len(record) > smallRecordSize && len(block) <= huff0.BlockSizeMax {
		c.huffman.Reuse, c.huffman.WantLogLess = huff0.ReusePolicyNone, 5
		if coded, _, err := huff0.Compress4X(block, &c.huffman); err == nil && len(coded)+2*binary.MaxVarintLen32 < len(block) {
			b = binary.AppendUvarint(append(b, codedRecord), uint64(len(record)))
			return append(binary.AppendUvarint(b, uint64(len(block))), coded...)
		}
	}
	return append(b, s2Record)[:len(b)+1+len(block)]
}

func (c *compressor) appendDictionary(b []byte, d *dictionary) []byte {
	return append(append(b, dictionaryCopy), c.deflate(d.text, nil)...)
}

func (c *compressor) deflate(record, dictionary []byte) []byte {
	c.deflated.Reset()
	c.deflated.Write(binary.AppendUvarint(c.deflated.AvailableBuffer(), uint64(len(record))))
	_ = flate.StatelessDeflate(&c.deflated, record, true, dictionary) // a Buffer takes everything
	return c.deflated.Bytes()
}

// recordSize reads the length that each kind of record starts with.
func recordSize(body []byte) int64 {
	size, _ := binary.Uvarint(body[min(1, len(body)):])
	return int64(min(size, maxRecordSize))
}

var errCompression = errors.New("a record will not decompress")

type decompressor struct {
	inflater io.Reader
	huffman  *huff0.Scratch
	block    []byte
	record   []byte
}

// decode returns a record that is valid until the next call.
func (d *decompressor) decode(body, dictionary []byte) (record []byte, err error) {
	switch {
	case len(body) > 0 && body[0] == s2Record:
		d.record, err = decompress(d.record, body[1:])
		return d.record, err
	case len(body) > 0 && body[0] == codedRecord:
		return d.uncode(body[1:])
	case len(body) > 0 && body[0] == deflatedRecord:
		return d.inflate(body[1:], dictionary)
	}
	return nil, errCompression
}

func (d *decompressor) uncode(body []byte) (record []byte, err error) {
	var c wire.Codec
	var recordSize, blockSize uint64
	c.Read(body)
	c.Uint(&recordSize)
	c.Uint(&blockSize)
	if c.Failed() || blockSize > huff0.BlockSizeMax {
		return nil, errCompression
	}
	table, coded, err := huff0.ReadTable(c.Bytes(), d.huffman)
	if err != nil {
		return nil, err
	}
	d.huffman, d.block = table, slices.Grow(d.block[:0], int(blockSize))
	block, err := table.Decoder().Decompress4X(d.block[:0:blockSize], coded)
	if err == nil {
		d.record, err = decompress(d.record, block)
	}
	return d.record, err
}

func (d *decompressor) inflate(deflated, dictionary []byte) ([]byte, error) {
	stream := bytes.NewReader(deflated)
	size, err := binary.ReadUvarint(stream)
	if err != nil || size > smallRecordSize {
		return nil, errCompression
	}
	if d.inflater == nil {
		d.inflater = flate.NewReader(nil)
	}
	if err := d.inflater.(flate.Resetter).Reset(stream, dictionary); err != nil {
		return nil, err
	}
	d.record = slices.Grow(d.record[:0], int(size))[:size]
	_, err = io.ReadFull(d.inflater, d.record)
	return d.record, err
}
