// Package e2e tests the built binary, as a user runs it, against real mosquitto and InfluxDB.
package e2e
