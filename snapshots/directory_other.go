//go:build !linux

package snapshots

// WriteSectors implements File.
func (osFile) WriteSectors() int64 { return pageSize }
