package aggregates

import (
	"fmt"

	"weir/stream"
)

// maxNameBytes bounds the names of one key's fields, all together. Each is in the key's record, and in each of its results.
const maxNameBytes = 64 << 10

// Room is how many more fields a key may have.
type Room struct {
	schema        *Schema
	fields, bytes int
	limited       bool
}

// Room returns that of a key with this schema. There is no limit where the config names each field.
func (s *Schema) Room() Room {
	limit := s.selection.spec.MaxFields
	return Room{s, limit - len(s.Names), maxNameBytes - len(s.Joined), limit > 0 && s.selection.isOpen()}
}

// Ample reports that the fields fit even if all are new.
func (r *Room) Ample(fields []stream.Field) bool {
	bytes := 0
	for i := range fields {
		bytes += len(fields[i].Name)
	}
	return !r.limited || len(fields) <= r.fields && bytes <= r.bytes
}

// Take reports whether a field is known or fits. A new one uses up room.
func (r *Room) Take(name string) bool {
	if !r.limited || r.schema.Find(name) >= 0 {
		return true
	}
	if r.fields <= 0 || len(name) > r.bytes {
		return false
	}
	r.fields, r.bytes = r.fields-1, r.bytes-len(name)
	return true
}

// Why says which limit has been reached, and what to do.
func (r *Room) Why() string {
	if r.fields > 0 {
		return fmt.Sprintf("the names of a key's fields may take %d KiB; list the wanted ones under fields", maxNameBytes>>10)
	}
	return fmt.Sprintf("a key may have %d; list the wanted ones under fields, or raise limits.fields (and memory_limit, for long sliding windows)", r.schema.selection.spec.MaxFields)
}
