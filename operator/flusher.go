package operator

// A Flusher is an operator that revises its results, and can be asked to do so at once.
type Flusher interface {
	// Outdated reports that a key has a result which lacks readings that have come since. It changes nothing.
	Outdated(k Key) bool
	// Flush revises those results.
	Flush(k Key, now Now)
}
