package state

import "slices"

// packed is an entry's value as bytes. There is room before them for the header,
// so that a checkpoint can borrow the whole record in place of copying it.
type packed []byte

// maxHeader is a byte of flags and the longest time, for each clock.
const maxHeader = int(clocks) * 12

// holding returns a value's packed form, in p's memory if it fits.
func (p packed) holding(value []byte) packed {
	const spare = 4 // for small changes; append would double it
	if cap(p) < maxHeader+len(value) {
		p = slices.Grow(packed(nil), maxHeader+len(value)+spare)
	}
	return append(p[:maxHeader], value...)
}

func (p packed) value() []byte { return p[maxHeader:] }

// record is valid until the next call of holding or record.
func (p packed) record(header []byte) []byte {
	record := p[maxHeader-len(header):]
	copy(record, header)
	return record
}
