//go:build full

package agent

import (
	"log/slog"

	"weir/configs"
	"weir/kafka"
	"weir/source"
)

func newKafkaSource(cfg *configs.Config, log *slog.Logger) (source.Source, error) {
	return kafka.NewSource(cfg.Kafka.Spec(), int(cfg.Limits.MessageSize), log)
}
