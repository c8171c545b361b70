// Package mqtt is weir's persistent session with a broker.
//
// paho runs the session: it connects, authenticates, subscribes and keeps the link alive.
// PUBLISH packets are lifted out of the stream before paho reads them, and acknowledged in
// batches, because paho copies each one between four goroutines and cannot skip one that is
// too large. Session holds all the logic and no I/O, so a simulation can drive it.
package mqtt

import (
	"log/slog"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"weir/configs"
)

const networkTimeout = 15 * time.Second

// Options returns paho's settings for one connection to the broker that c names.
func Options(c configs.MQTT) (*paho.ClientOptions, error) {
	tlsConfig, err := c.TLS.Config()
	if err != nil {
		return nil, err
	}
	o := paho.NewClientOptions().
		AddBroker(c.URL).
		SetClientID(c.ClientID).
		SetUsername(c.Username).
		SetPassword(string(c.Password)).
		SetTLSConfig(tlsConfig).
		SetProtocolVersion(4).
		SetAutoReconnect(false). // it would hide whether the broker kept the session
		SetConnectTimeout(networkTimeout).
		SetWriteTimeout(networkTimeout).
		SetPingTimeout(networkTimeout).
		SetLogger(slog.New(slog.DiscardHandler))
	if c.KeepAlive > 0 {
		o.SetKeepAlive(time.Duration(c.KeepAlive))
	}
	return o, nil
}
