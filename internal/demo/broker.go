package demo

import (
	"fmt"
	"log/slog"
	"net"
	"sync"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/hooks/auth"
	"github.com/mochi-mqtt/server/v2/listeners"
	"github.com/mochi-mqtt/server/v2/packets"
)

// broker is an embedded MQTT server on a free loopback port.
type broker struct {
	*mochi.Server
	url        string
	subscribed chan struct{} // closed at the first subscription; anything published sooner would reach no one
}

func startBroker() (*broker, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the broker: %w", err)
	}
	b := &broker{
		Server:     mochi.New(&mochi.Options{InlineClient: true, Logger: slog.New(slog.DiscardHandler)}),
		url:        "tcp://" + listener.Addr().String(),
		subscribed: make(chan struct{}),
	}
	if err = b.AddHook(&openHook{notify: sync.OnceFunc(func() { close(b.subscribed) })}, nil); err == nil {
		err = b.AddListener(listeners.NewNet("demo", listener))
	}
	if err == nil {
		err = b.Serve()
	}
	if err != nil {
		listener.Close()
		return nil, fmt.Errorf("start the broker: %w", err)
	}
	return b, nil
}

// openHook admits every client, and tells of subscriptions.
type openHook struct {
	auth.AllowHook
	notify func()
}

func (h *openHook) Provides(event byte) bool {
	return event == mochi.OnSubscribed || h.AllowHook.Provides(event)
}

func (h *openHook) OnSubscribed(*mochi.Client, packets.Packet, []byte) { h.notify() }
