//go:build !linux

package footprint

func relaxTimers() {}
