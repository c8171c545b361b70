// Package state holds the table of keys and their state: dirty marks, expiry and the memory limit.
package state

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
}
