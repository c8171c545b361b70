// Package kafka connects weir to a Kafka cluster, and reads readings from one.
//
// All but Spec is only in the full build, because the client costs memory even when unused.
package kafka

import "weir/internal/tlsfiles"

// Spec says how to reach a cluster and log in to it.
type Spec struct {
	Brokers   []string // each as host:port
	Topics    []string // what a Source reads
	Username  string
	Password  string
	Mechanism string         // plain, scram-sha-256 or scram-sha-512; empty for no login
	TLS       *tlsfiles.Spec // nil for plain TCP
}
