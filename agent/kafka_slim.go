//go:build !full

package agent

import (
	"errors"
	"log/slog"

	"weir/configs"
	"weir/source"
)

func newKafkaSource(*configs.Config, *slog.Logger) (source.Source, error) {
	return nil, errors.New("kafka: this build of weir has no Kafka client; install the full build")
}
