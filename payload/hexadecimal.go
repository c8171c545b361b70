package payload

import (
	"errors"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"weir/payload/number"
	"weir/state/wire"
)

var errHex = errors.New(`hexadecimal, or from a device that has sent hexadecimal under this name; read it with an expr such as "hex(name)"`)

const maxHexNames = 4096

// hexNames remembers where a device has sent a register such as 00FA, so that its 0120 is not taken for a hundred and twenty.
type hexNames struct {
	known map[uint64]bool // hashes of a device, a name and a width
}

// isHex reports whether text is hexadecimal, by its own letters or by those that came before.
func (h *hexNames) isHex(labels *labelSet, name string, text []byte) bool {
	isRegister := (len(text) == 4 || len(text) == 6 || len(text) == 8) && number.IsHex(text)
	if !isRegister {
		return false
	}
	id := xxhash.Sum64String(name) + uint64(len(text))
	for _, value := range labels.values[:len(labels.names)] {
		id = 31*id + xxhash.Sum64(value)
	}
	hasLetter := number.CountDigits(text) < len(text)
	if !hasLetter || !number.IsDigit(text[0]) { // which may be an error's code, such as E001
		return h.known[id]
	}
	if h.known == nil {
		h.known = map[uint64]bool{}
	}
	if len(h.known) < maxHexNames {
		h.known[id] = true
	}
	return true
}

func (h *hexNames) code(c *wire.Codec) {
	ids := slices.Sorted(maps.Keys(h.known))
	for i := range wire.Counted(c, &ids) {
		c.Uint(&ids[i])
	}
	h.known = make(map[uint64]bool, len(ids))
	for _, id := range ids {
		h.known[id] = true
	}
}
