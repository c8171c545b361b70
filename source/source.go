// Package source says what the agent needs of a place that messages come from.
package source

import "time"

// Message is one delivery. Its bytes are valid only during the call that hands it over.
type Message struct {
	Topic, Payload []byte
	Size           int  // of the whole payload; more than len(Payload) if it was past the limit
	Retained       bool // an old message, sent again because of a subscription
}

// A Source hands each message over exactly once, given that its progress is stored
// atomically with the messages. Only the agent's goroutine calls it, and no call waits
// on the network for long. Times are the agent's running time.
type Source interface {
	// Restore takes back what AppendProgress gave, in order, before Start.
	Restore(progress []byte) error
	// Start connects in the background, and keeps reconnecting.
	Start()
	// Subscribe sets the MQTT topic filters that the pipelines need.
	Subscribe(filters []string)
	// Ready signals that Poll has work.
	Ready() <-chan struct{}
	// Poll hands over a bounded amount of what has arrived.
	Poll(now time.Duration, deliver func(*Message))
	// CommitBy says when what was polled should be stored, and false if nothing waits.
	CommitBy() (time.Duration, bool)
	// AppendProgress appends how far Poll has got: since the last Committed, or with
	// whole, from nothing. It appends nothing if there is nothing to say.
	AppendProgress(b []byte, whole bool) []byte
	// Committed reports that all that was polled is on disk, and may be acknowledged.
	Committed(now time.Duration)
	Health() Health
	Close()
}

// A Publisher is a Source that can also send on its own connection.
type Publisher interface {
	// Publish sends a message at most once, and never waits. It drops the message
	// if there is no connection, or if many are still waiting to be sent.
	Publish(topic string, payload []byte)
}

// SyncEvery is how rarely light traffic is synced, to spare the flash.
const SyncEvery = time.Second

// BatchSize is how many messages are worth a sync of their own.
const BatchSize = 400

// Health is a source's condition. Counts are since the process started.
type Health struct {
	Connected    bool
	FailingSince time.Duration // running time; meaningful when Error is set
	Error        string
	Connections  uint64
	SessionsLost uint64 // the broker had forgotten weir, and whatever it had queued
	Redelivered  uint64 // repeats that were acknowledged and not counted again
	SkippedIDs   uint64 // gaps in packet ids: on mosquitto, a hint that its queue overflowed
	AtMostOnce   uint64 // QoS 0 messages, which the guarantee does not cover
	AtLeastOnce  bool   // the redelivery rule is off
}
