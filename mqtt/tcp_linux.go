package mqtt

import (
	"syscall"
)

// acknowledgeTCP sends a delayed TCP acknowledgement now.
func acknowledgeTCP(socket syscall.RawConn) {
	setOption(socket, syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1)
}

// wakeAt sets how many bytes must wait before the kernel wakes the process for them.
func wakeAt(socket syscall.RawConn, bytes int) {
	setOption(socket, syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes)
}

// setOption fails only on a closed socket, which the next read reports.
func setOption(socket syscall.RawConn, level, option, value int) {
	_ = socket.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), level, option, value) })
}
