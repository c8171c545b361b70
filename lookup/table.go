// Package lookup is a table of what a site knows and its messages do not say, such as each fridge's store and limit.
//
// Read makes one from a CSV file. A table never changes, and has a packed form that is stored with the state,
// since recovery must use the table that was in force, whatever has become of the file.
package lookup

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/maphash"
	"iter"
	"math"
	"math/bits"

	"weir/stream"
)

// A Table finds a row by its key: the cells of the by columns, as stream.Labels. Any goroutine may use it.
//
// Its rows are one string, and its index has no pointers, so the garbage collector never walks a large table.
type Table struct {
	packed string   // for each row its key, its labels and its values, each after its length
	slots  []uint32 // open addressing: a row's offset plus one, or 0
	seed   maphash.Seed
	rows   int
}

// Row is what a table has for one key.
type Row struct {
	Labels string // as stream.Labels
	values string
}

var errPacked = errors.New("a stored lookup table cannot be read")

// Unpack returns the table that Packed came from. Of "" that is one with no rows.
func Unpack(packed string) (*Table, error) {
	rows := 0
	for rest := packed; rest != ""; rows++ {
		var whole bool
		if _, _, rest, whole = cutRow(rest); !whole {
			return nil, errPacked
		}
	}
	t := &Table{packed: packed, rows: rows, slots: make([]uint32, 1<<bits.Len(uint(2*rows))), seed: maphash.MakeSeed()}
	for rest := packed; rest != ""; {
		key, _, next, _ := cutRow(rest)
		slot := t.home(maphash.String(t.seed, key))
		for t.slots[slot] != 0 {
			slot = t.home(slot + 1)
		}
		t.slots[slot], rest = uint32(len(packed)-len(rest)+1), next
	}
	return t, nil
}

func (t *Table) home(hash uint64) uint64 { return hash & uint64(len(t.slots)-1) }

// Packed is the table's stored form.
func (t *Table) Packed() string { return t.packed }

// Digest is the same for tables with the same rows in the same order.
func (t *Table) Digest() string {
	sum := sha256.Sum256([]byte(t.packed))
	return hex.EncodeToString(sum[:12])
}

// Len counts the rows.
func (t *Table) Len() int { return t.rows }

// Find returns a key's row.
func (t *Table) Find(key stream.Labels) (row Row, found bool) {
	for slot := t.home(maphash.Bytes(t.seed, key)); t.slots[slot] != 0; slot = t.home(slot + 1) {
		if own, row, _, _ := cutRow(t.packed[t.slots[slot]-1:]); own == string(key) {
			return row, true
		}
	}
	return Row{}, false
}

// All gives each key, as stream.Labels, with its row, in the file's order.
func (t *Table) All() iter.Seq2[string, Row] {
	return func(yield func(string, Row) bool) {
		for rest := t.packed; rest != ""; {
			key, row, next, _ := cutRow(rest)
			if !yield(key, row) {
				return
			}
			rest = next
		}
	}
}

func cutRow(packed string) (key string, row Row, rest string, whole bool) {
	key, rest, _ = stream.CutLabel(packed)
	row.Labels, rest, _ = stream.CutLabel(rest)
	row.values, rest, whole = stream.CutLabel(rest)
	return key, row, rest, whole
}

// A value is packed as its stream.Kind, and then 8 bytes for a number, 1 for a boolean, or text after its length.
const floatBytes = 8

func appendValue(packed []byte, v stream.Value) []byte {
	packed = append(packed, byte(v.Kind()))
	switch v.Kind() {
	case stream.KindFloat:
		return binary.LittleEndian.AppendUint64(packed, math.Float64bits(v.Float()))
	case stream.KindBoolean:
		return append(packed, byte(v.Integer()))
	case stream.KindText:
		return stream.Labels(packed).AppendString(v.String())
	}
	return packed
}

// NextValue takes the row's next value. That of an empty cell is null.
func (r *Row) NextValue() (v stream.Value) {
	if r.values == "" {
		return v
	}
	kind, rest := stream.Kind(r.values[0]), r.values[1:]
	switch {
	case kind == stream.KindFloat && len(rest) >= floatBytes:
		v, rest = stream.Float(math.Float64frombits(binary.LittleEndian.Uint64([]byte(rest[:floatBytes])))), rest[floatBytes:]
	case kind == stream.KindBoolean && rest != "":
		v, rest = stream.Boolean(rest[0] != 0), rest[1:]
	case kind == stream.KindText:
		var text string
		text, rest, _ = stream.CutLabel(rest)
		v = stream.Text(text)
	}
	r.values = rest
	return v
}
