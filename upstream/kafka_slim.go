//go:build !full

package upstream

import (
	"errors"

	"weir/configs"
)

func openKafka(configs.Upstream) (*receiver, error) {
	return nil, errors.New("this build has no Kafka client; use the full build")
}
