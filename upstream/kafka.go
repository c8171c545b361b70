package upstream

import "weir/kafka"

// Kafka is a cluster that is sent a record for each result. Only the full build can open it.
type Kafka struct {
	Cluster   kafka.Spec
	Topic     string
	LateTopic string // for too-late readings
	Format    Format
}
