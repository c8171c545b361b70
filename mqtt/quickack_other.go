//go:build !linux

package mqtt

import "net"

// acknowledgeTCP does nothing: only Linux has TCP_QUICKACK.
func acknowledgeTCP(*net.TCPConn) {}
