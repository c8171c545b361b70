package mqtt

import (
	"net"
	"syscall"
)

// acknowledgeTCP sends a delayed TCP acknowledgement now. Failure costs only speed.
func acknowledgeTCP(conn *net.TCPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1)
		})
	}
}
