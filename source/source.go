// Package source says what the agent needs of a place that messages come from.
package source

import (
	"time"

	"github.com/cespare/xxhash/v2"
)

// Message is one delivery. Its bytes are valid only during the call that hands it over.
type Message struct {
	Topic, Payload []byte
	Size           int  // of the whole payload; more than len(Payload) if it was past the limit
	Retained       bool // an old message, sent again because of a subscription

	// A source that cannot itself tell every repeat sets these, for Stamps.
	Digest      uint64 // its Hash
	Resend      Resend
	Overlapped  bool // an old filter and a new one may both match it
	Reconnected bool // it is the first of its connection
}

// Hash is of the topic and the payload. It is part of the disk format.
func (m *Message) Hash() uint64 {
	return xxhash.Sum64(m.Topic)*31 + xxhash.Sum64(m.Payload) + uint64(m.Size)
}

// Resend is the evidence that a message may have been sent before. The values are part of the disk format.
type Resend uint8

// The kinds of evidence.
const (
	NotResent  Resend = iota
	InBacklog         // it was waiting for a connection that does not go on from where the last one stopped
	RolledBack        // the same, and the broker has gone back to an earlier state
	Marked            // the broker says that it has tried to send it before
	Copy              // it is marked, and this connection has had the like under the same id
)

// A Source hands each message over once, or with its evidence of a resend, given that its progress is
// stored atomically with the messages. Only the agent's goroutine calls it, and no call waits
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
	// resultsWait tells it that results cannot leave until then.
	CommitBy(resultsWait bool) (time.Duration, bool)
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

// A Prober is a Source whose link can die without closing.
type Prober interface {
	// Probe asks the other end for a sign of life, which Ready announces.
	Probe()
	// Heard is when Poll last found one: a message, an answer or a new connection.
	Heard() time.Duration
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
	SkippedIDs   uint64 // gaps in mosquitto's packet ids: its queue overflowed
	AtMostOnce   uint64 // QoS 0 messages, which the guarantee does not cover
	Guarantee    Guarantee
	Advice       []string // about this broker, as sentences
	Settled      bool     // the source is closed, and the broker has confirmed every acknowledgement
}
