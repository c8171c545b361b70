// Package fleet tests roll-ups with the built binary: three gateways and a hub, each on a real broker,
// go through kills and outages, and must give the figures of one weir that is fed every reading.
package fleet
