//go:build !linux

package footprint

// ReleaseCode does nothing here.
func ReleaseCode() {}
