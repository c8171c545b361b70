package configs

import (
	"cmp"
	"net"
	"strings"
	"time"

	"weir/mqtt"
)

// MQTT is a connection to a broker.
type MQTT struct {
	URL          string        `json:"url"`
	ClientID     string        `json:"client_id"` // empty: a name made at first start and kept with the state
	Username     string        `json:"username"`
	Password     Secret        `json:"password"`
	PasswordFile string        `json:"password_file"` // Load reads it into Password
	Protocol     mqtt.Protocol `json:"protocol"`      // empty is auto
	KeepAlive    Duration      `json:"keep_alive"`
	TLS          TLS           `json:"tls"`
	// AtLeastOnce switches off the redelivery rule, for brokers that reuse packet ids at once.
	AtLeastOnce bool `json:"at_least_once"`
}

func (m *MQTT) check(c checker) {
	const local = "tcp://127.0.0.1:1883"
	orDefault(c.at("url"), &m.URL, local)
	u := c.address(&m.URL, &m.Username, &m.Password, local, "tcp", "mqtt", "ssl", "tls", "mqtts", "ws", "wss")
	if u != nil {
		plain := u.Scheme == "tcp" || u.Scheme == "mqtt" || u.Scheme == "ws"
		if plain && m.TLS != (TLS{}) {
			c.at("url").fail("tls is set, but %s:// does not encrypt; use mqtts:// or wss://", u.Scheme)
		}
		if u.Port() == "" && !strings.HasPrefix(u.Scheme, "ws") {
			port := "8883"
			if plain {
				port = "1883"
			}
			u.Host = net.JoinHostPort(u.Hostname(), port)
			m.URL = u.String()
		}
	}
	if m.Password != "" && m.Username == "" && u != nil {
		c.at("username").fail("MQTT sends a password only with a user name; add one")
	}
	c.at("protocol").oneOf(string(cmp.Or(m.Protocol, mqtt.Auto)), string(mqtt.Auto), string(mqtt.Version311), string(mqtt.Version5))
	orDefault(c.at("keep_alive"), &m.KeepAlive, Duration(30*time.Second))
	if m.KeepAlive < Duration(time.Second) || m.KeepAlive > Duration(18*time.Hour) {
		c.at("keep_alive").fail("MQTT cannot announce %v; write a time from 1s to 18h", m.KeepAlive)
	}
}
