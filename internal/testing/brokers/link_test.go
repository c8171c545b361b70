//go:build brokers

package brokers

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// link stands between an agent and its broker, so that it can be cut.
type link struct {
	url     string
	current atomic.Pointer[relay]
}

// relay is one connection.
type relay struct {
	agent, broker net.Conn
	deaf          atomic.Bool // what the agent sends is discarded
}

func newLink(t *testing.T, to string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	l := &link{url: "tcp://" + listener.Addr().String()}
	go func() {
		for {
			agent, err := listener.Accept()
			if err != nil {
				return
			}
			broker, err := net.Dial("tcp", to)
			if err != nil {
				agent.Close()
				continue
			}
			r := &relay{agent: agent, broker: broker}
			l.current.Store(r)
			go r.copy(r, agent)
			go r.copy(agent, broker)
		}
	}()
	return l
}

func (r *relay) Write(p []byte) (int, error) {
	if r.deaf.Load() {
		return len(p), nil
	}
	return r.broker.Write(p)
}

func (r *relay) copy(to io.Writer, from net.Conn) {
	_, _ = io.Copy(to, from) // any failure ends the connection
	r.close()
}

func (r *relay) close() {
	r.agent.Close()
	r.broker.Close()
}
