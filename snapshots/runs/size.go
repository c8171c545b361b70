package runs

// Stored returns how many bytes the runs of some groups take, outdated records included.
func (db *DB) Stored(counts func(prefix string) bool) (bytes int64) {
	db.reading.Lock()
	defer db.reading.Unlock()
	for _, g := range db.groups {
		for _, r := range g.runs {
			if counts(g.prefix) {
				bytes += int64(r.stored)
			}
		}
	}
	return bytes
}
