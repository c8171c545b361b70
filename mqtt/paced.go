package mqtt

import (
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

// A surge is a quarter more bytes than the latest reads brought, within these bounds.
const leastSurge, mostSurge = 16 << 10, 256 << 10

// A pause is a wait between reads. A surge ends it early, lest the broker's queue overflow.
type pause struct {
	length time.Duration
	surge  int // bytes
}

// next returns the pause after this one, which gathered so many bytes.
func (p pause) next(pace time.Duration, gathered int) pause {
	if p.length > 0 && gathered >= p.surge { // the pace has yet to take account of it
		pace = 0
	}
	return pause{pace, max(min(gathered+gathered/4, mostSurge), p.surge-p.surge/16, leastSurge)}
}

// pacedConn pauses after a read that emptied the socket, so that messages come in batches:
// waking up costs far more than a message does.
type pacedConn struct {
	*net.TCPConn
	socket  syscall.RawConn
	pace    *atomic.Int64
	emptied time.Time

	latest   pause
	gathered int // bytes since then
}

func (c *pacedConn) Read(p []byte) (int, error) {
	if !c.emptied.IsZero() {
		// A broker that uses Nagle's algorithm sends no more until TCP acknowledges.
		acknowledgeTCP(c.socket)
		c.latest, c.gathered = c.latest.next(time.Duration(c.pace.Load()), c.gathered), 0
		if time.Since(c.emptied) < c.latest.length {
			c.wait(c.emptied.Add(c.latest.length), c.latest.surge)
		}
	}
	n, err := c.TCPConn.Read(p)
	c.emptied, c.gathered = time.Time{}, c.gathered+n
	if n < len(p) {
		c.emptied = time.Now()
	}
	return n, err
}

// wait returns at a time, or once so many bytes have come. If the socket fails, the next read says so.
func (c *pacedConn) wait(until time.Time, bytes int) {
	_ = c.SetReadDeadline(until)
	woken := false
	_ = c.socket.Read(func(uintptr) bool {
		if woken {
			return true
		}
		woken = true
		wakeAt(c.socket, bytes)
		return false
	})
	_ = c.SetReadDeadline(time.Time{})
	wakeAt(c.socket, 1)
}
