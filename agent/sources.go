package agent

import (
	"cmp"
	"log/slog"
	"reflect"

	"weir/configs"
	"weir/mqtt"
	"weir/source"
)

// sourceKind names a source's progress on disk.
func sourceKind(cfg *configs.Config) string {
	if cfg.Kafka != nil {
		return "kafka"
	}
	return "mqtt"
}

func sameSource(a, b *configs.Config) bool {
	return a.MQTT == b.MQTT && reflect.DeepEqual(a.Kafka, b.Kafka) && a.Limits.MessageSize == b.Limits.MessageSize
}

func newSource(cfg *configs.Config, id Identity, log *slog.Logger) (source.Source, error) {
	if cfg.Kafka != nil {
		return newKafkaSource(cfg, log)
	}
	spec := cfg.MQTT.Spec()
	spec.ClientID = cmp.Or(spec.ClientID, id.ClientID)
	return mqtt.NewSession(spec, mqtt.NewTransport(spec, int(cfg.Limits.MessageSize)), log), nil
}

func (a *Agent) closeSource() {
	a.source.Close()
	if a.source.Health().Settled {
		a.graph.Stamps().Settle(a.running())
	}
}

// journaled returns a message from the journal as the source gave it. Kafka's have no digest, as its offsets tell every repeat.
func journaled(cfg *configs.Config, topic, payload []byte) source.Message {
	m := source.Message{Topic: topic, Payload: payload, Size: len(payload)}
	if cfg.Kafka == nil {
		m.Digest = m.Hash()
	}
	return m
}
