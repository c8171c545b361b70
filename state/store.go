// Package state holds the table of keys and their state: dirty marks, expiry and the memory limit.
package state

// The first byte of a record's key, for the kinds that there are many of. A 4-byte id follows.
const (
	entryRecord = 'k'
	timerRecord = 't'
	// HistoryRecord is package history's. Such records are seldom replaced, and are stored accordingly.
	HistoryRecord = 'h'
)

// Group returns the start of a key: its kind, and its id if that kind has one. A group's records are stored together.
func Group(key []byte) []byte {
	if len(key) > 0 && key[0] != entryRecord && key[0] != timerRecord && key[0] != HistoryRecord {
		return key[:1]
	}
	return key[:min(len(key), 5)]
}

// Reader is the last checkpoint: records in the order of their keys' bytes.
// Keys and values are valid only until visit returns, and visit must not call the Reader.
type Reader interface {
	// Get calls visit if the record exists.
	Get(key []byte, visit func(value []byte)) error
	// Scan visits the records with from <= key < to in order, until visit returns false.
	Scan(from, to []byte, visit func(key, value []byte) bool) error
}

// Writer collects one checkpoint's changes. It copies its arguments; the last change to a key wins.
type Writer interface {
	Put(key, value []byte)
	Delete(key []byte)
	// DeleteGroup removes every record of a Group, at no cost for each. That includes any that this checkpoint puts.
	DeleteGroup(group []byte)
}

// A Pacer is a Writer that can take its changes a few at a time, while the graph goes on stepping.
type Pacer interface {
	// Pace has step called, between steps of the graph and before the commit, until it returns false.
	Pace(step func() (more bool))
}

// Gradually calls step until it returns false: later if w is a Pacer, or else at once. Each
// call should write a record or a few, as they were when Gradually was called.
func Gradually(w Writer, step func() (more bool)) {
	if pacer, paces := w.(Pacer); paces {
		pacer.Pace(step)
		return
	}
	for more := true; more; {
		more = step()
	}
}

// A Borrower is a Writer that can do without a copy of a value.
type Borrower interface {
	// Lend is Put for a value that stays as it is until the checkpoint has ended.
	Lend(key, value []byte)
}

// Lender returns w's Lend if it is a Borrower, or else its Put.
func Lender(w Writer) func(key, value []byte) {
	if borrower, borrows := w.(Borrower); borrows {
		return borrower.Lend
	}
	return w.Put
}
