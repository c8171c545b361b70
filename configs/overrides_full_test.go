//go:build full

package configs_test

import (
	"testing"

	"weir/configs"
)

func TestCommasPartAVariablesList(t *testing.T) {
	cfg, err := layered{env: []string{"WEIR_KAFKA_BROKERS=a:1, b:2", "WEIR_KAFKA_TOPICS=In"}}.load(t, configs.ForRun)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "kafka", *cfg.Kafka, configs.Kafka{Brokers: []string{"a:1", "b:2"}, Topics: []string{"In"}})
}
