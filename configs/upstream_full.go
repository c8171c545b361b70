//go:build full

package configs

// withKafka says whether this build has the Kafka client, which costs memory even when unused.
const withKafka = true
