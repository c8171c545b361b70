package configs

import (
	"time"

	"weir/kafka"
	"weir/mqtt"
)

// Spec returns the connection as package mqtt takes it.
func (m MQTT) Spec() mqtt.Spec {
	return mqtt.Spec{
		URL:         m.URL,
		ClientID:    m.ClientID,
		Username:    m.Username,
		Password:    string(m.Password),
		Protocol:    m.Protocol,
		KeepAlive:   time.Duration(m.KeepAlive),
		TLS:         m.TLS.Spec(),
		AtLeastOnce: m.AtLeastOnce,
	}
}

// Spec returns the cluster as package kafka takes it.
func (k Kafka) Spec() kafka.Spec {
	spec := kafka.Spec{Brokers: k.Brokers, Topics: k.Topics, Username: k.Username, Password: string(k.Password), Mechanism: k.Mechanism}
	if k.TLS != nil {
		spec.TLS = new(k.TLS.Spec())
	}
	return spec
}
