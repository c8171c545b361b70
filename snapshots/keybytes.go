package snapshots

// KeyBytes is how much of the database the last checkpoint takes, but for history and the outbox.
func (s *Store) KeyBytes() int64 {
	return s.db.Stored(func(group string) bool { return !runLayout.WrittenOnce(group) })
}
