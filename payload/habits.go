package payload

import (
	"errors"

	"weir/payload/clock"
	"weir/state/wire"
)

// habitsMark starts a decoder's state that has habits before its format's own, which never starts with it.
const habitsMark = 0

var errBadHabits = errors.New("what was saved of the devices' clocks and names is damaged or from a newer weir")

// habits is what a decoder has learnt of its devices from their earlier messages. It decides readings, so it is saved.
type habits struct {
	uptimes   clock.Uptimes
	hex       hexNames
	claims    claims
	sightings sightings
	types     keptTypes
}

func (h *habits) code(c *wire.Codec) {
	h.uptimes.Code(c)
	h.hex.code(c)
	h.claims.code(c)
	h.sightings.code(c)
	h.types.code(c)
}

func (h *habits) appendState(b []byte) []byte {
	if h.uptimes.Empty() && len(h.hex.known) == 0 && len(h.claims.owners) == 0 && h.sightings.isEmpty() && len(h.types.kinds) == 0 {
		return b
	}
	var c wire.Codec
	c.Write(append(b, habitsMark))
	h.code(&c)
	return c.Bytes()
}

// restore replaces the habits, and returns the rest of the state.
func (h *habits) restore(state []byte) (rest []byte, err error) {
	*h = habits{}
	if len(state) == 0 || state[0] != habitsMark {
		return state, nil
	}
	var c wire.Codec
	c.Read(state[1:])
	h.code(&c)
	if c.Failed() {
		*h = habits{}
		return nil, errBadHabits
	}
	return c.Bytes(), nil
}
