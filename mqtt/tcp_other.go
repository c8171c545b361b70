//go:build !linux

package mqtt

import "syscall"

// These only save CPU and time, with options that Linux has.

func acknowledgeTCP(syscall.RawConn) {}

func wakeAt(syscall.RawConn, int) {}
