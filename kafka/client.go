//go:build full

package kafka

import (
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// Options returns the client's settings for reaching and logging in to a cluster.
func Options(k Spec) ([]kgo.Opt, error) {
	options := []kgo.Opt{kgo.SeedBrokers(k.Brokers...), kgo.ClientID("weir"), kgo.DisableClientMetrics()}
	if k.TLS != nil {
		tlsConfig, err := k.TLS.Config()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(tlsConfig))
	}
	login := scram.Auth{User: k.Username, Pass: k.Password}
	switch k.Mechanism {
	case "plain":
		options = append(options, kgo.SASL(plain.Auth{User: login.User, Pass: login.Pass}.AsMechanism()))
	case "scram-sha-256":
		options = append(options, kgo.SASL(login.AsSha256Mechanism()))
	case "scram-sha-512":
		options = append(options, kgo.SASL(login.AsSha512Mechanism()))
	}
	return options, nil
}
