//go:build !full

package upstream

import "errors"

func (Kafka) open() (*receiver, error) {
	return nil, errors.New("this build has no Kafka client; use the full build")
}
