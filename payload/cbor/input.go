package cbor

import "errors"

var errMalformed = errors.New("not valid CBOR, or cut short")

// The major types.
const (
	majorUnsigned = iota
	majorNegative
	majorBytes
	majorText
	majorArray
	majorMap
	majorTag
	majorSimple
)

const (
	infoIndefinite = 31
	breakCode      = 0xFF
	tagDecimal     = 4
)

// head is the start of a data item.
type head struct {
	major, info byte
	argument    uint64 // a number, a length, a tag, or a float's bits
}

func (h head) indefinite() bool { return h.info == infoIndefinite }

// input is the bytes that are yet to be read. After a failure there are none, and every item is null.
type input struct {
	rest []byte
	err  error
}

func (in *input) fail(err error) {
	if in.err == nil {
		in.rest, in.err = nil, err
	}
}

func (in *input) require(ok bool) {
	if !ok {
		in.fail(errMalformed)
	}
}

func (in *input) take(size uint64) []byte {
	if size > uint64(len(in.rest)) {
		in.fail(errMalformed)
		return nil
	}
	taken := in.rest[:size]
	in.rest = in.rest[size:]
	return taken
}

func (in *input) head() head {
	first := in.take(1)
	if first == nil {
		return head{major: majorSimple}
	}
	h := head{major: first[0] >> 5, info: first[0] & 31}
	switch {
	case h.info < 24:
		h.argument = uint64(h.info)
	case h.info < 28:
		for _, b := range in.take(1 << (h.info - 24)) {
			h.argument = h.argument<<8 | uint64(b)
		}
	default:
		hasLength := majorBytes <= h.major && h.major <= majorMap
		in.require(h.indefinite() && hasLength)
	}
	return h
}

// more reports whether a container has an item after the first done.
func (in *input) more(container head, done uint64) bool {
	switch {
	case in.err != nil:
		return false
	case !container.indefinite():
		return done < container.argument
	case len(in.rest) > 0 && in.rest[0] == breakCode:
		in.take(1)
		return false
	}
	return true
}
