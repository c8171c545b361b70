// Package mqtt is weir's persistent session with a broker.
//
// paho runs the session: it connects, authenticates, subscribes and keeps the link alive.
// PUBLISH packets are lifted out of the stream before paho reads them, and acknowledged in
// batches, because paho copies each one between four goroutines and cannot skip one that is
// too large. The same tap translates between paho's 3.1.1 and version 5.
// Session holds all the logic and no I/O, so a simulation can drive it.
package mqtt

import (
	"log/slog"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"weir/internal/tlsfiles"
)

const networkTimeout = 15 * time.Second

// Protocol is a version of MQTT.
type Protocol string

// The protocols. Auto, like the zero value, is version 5 if the broker has it, and otherwise 3.1.1.
const (
	Auto       Protocol = "auto"
	Version311 Protocol = "3.1.1"
	Version5   Protocol = "5"
)

// Spec says how to reach a broker and log in to it.
type Spec struct {
	URL       string
	ClientID  string
	Username  string
	Password  string
	Protocol  Protocol
	KeepAlive time.Duration // 0 for paho's default
	TLS       tlsfiles.Spec // read at each connection, so that a renewed certificate is used
	// AtLeastOnce switches off the redelivery rule, for brokers that reuse packet ids at once.
	AtLeastOnce bool
}

// Options returns paho's settings for one connection to the broker that c names.
func Options(c Spec) (*paho.ClientOptions, error) {
	tlsConfig, err := c.TLS.Config()
	if err != nil {
		return nil, err
	}
	o := paho.NewClientOptions().
		AddBroker(c.URL).
		SetClientID(c.ClientID).
		SetUsername(c.Username).
		SetPassword(c.Password).
		SetTLSConfig(tlsConfig).
		SetProtocolVersion(4).
		SetAutoReconnect(false). // it would hide whether the broker kept the session
		SetConnectTimeout(networkTimeout).
		SetWriteTimeout(networkTimeout).
		SetPingTimeout(networkTimeout).
		SetLogger(slog.New(slog.DiscardHandler))
	if c.KeepAlive > 0 {
		o.SetKeepAlive(c.KeepAlive)
	}
	return o, nil
}
