package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"sync/atomic"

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
	_ = conn.SetReadBuffer(mostSurge)   // the kernel's own choice can fill, which ends a pause early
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
