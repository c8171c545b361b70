package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"sync/atomic"
	"syscall"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// dial opens the byte stream to a broker. pace is how long reads pause; see pacedConn.
func dial(ctx context.Context, broker *url.URL, tlsConfig *tls.Config, pace *atomic.Int64) (net.Conn, error) {
	port, encrypted := "1883", false
	switch broker.Scheme {
	case "ws", "wss":
		target := *broker
		target.User = nil
		return paho.NewWebsocket(target.String(), tlsConfig, networkTimeout, nil, nil)
	case "ssl", "tls", "mqtts":
		port, encrypted = "8883", true
	case "tcp", "mqtt":
	default:
		return nil, fmt.Errorf("unknown scheme %q; use tcp, tls, ws or wss", broker.Scheme)
	}
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(broker.Hostname(), cmp.Or(broker.Port(), port)))
	if err != nil {
		return nil, err
	}
	conn := &pacedConn{TCPConn: raw.(*net.TCPConn), pace: pace}
	conn.socket, _ = conn.SyscallConn() // it fails only for no connection
	if !encrypted {
		return conn, nil
	}
	named := new(tls.Config)
	if tlsConfig != nil {
		named = tlsConfig.Clone()
	}
	named.ServerName = cmp.Or(named.ServerName, broker.Hostname())
	secure := tls.Client(conn, named)
	if err := secure.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return secure, nil
}

// pacedConn pauses after a read that emptied the socket, so that messages come in batches:
// waking up costs far more than a message does.
type pacedConn struct {
	*net.TCPConn
	socket  syscall.RawConn
	pace    *atomic.Int64
	emptied time.Time
}

func (c *pacedConn) Read(p []byte) (int, error) {
	pace := time.Duration(c.pace.Load())
	if !c.emptied.IsZero() {
		// A broker that uses Nagle's algorithm sends no more until TCP acknowledges.
		acknowledgeTCP(c.socket)
		if pause := pace - time.Since(c.emptied); pause > 0 {
			wakeAt(c.socket, readBuffer) // or Go's poller would wake for each segment, though nobody reads
			time.Sleep(pause)
			wakeAt(c.socket, 1)
		}
	}
	n, err := c.TCPConn.Read(p)
	c.emptied = time.Time{}
	if n < len(p) {
		c.emptied = time.Now()
	}
	return n, err
}
