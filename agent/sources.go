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
	c := cfg.MQTT
	c.ClientID = cmp.Or(c.ClientID, id.ClientID)
	return mqtt.NewSession(c, mqtt.NewTransport(c, int(cfg.Limits.MessageSize)), log), nil
}
