// Package brokers runs the built agent against real mosquitto, RabbitMQ, NATS and aedes, through kills, clean
// restarts, cut links, topic edits and a rollback of the broker. `make brokers` fetches them and runs it.
package brokers
