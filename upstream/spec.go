package upstream

import (
	"context"
	"time"

	"weir/stream"
)

// Spec says where one upstream's results go.
type Spec struct {
	Name        string
	Timeout     time.Duration // for one batch; 0 for the default
	Destination Destination
}

// A Destination is the settings of one kind of upstream, such as InfluxDB or Redis.
// Each kind has a file of its own, and the rest of the package knows only its receiver.
type Destination interface {
	// open makes no connection, since the server may be down.
	open() (*receiver, error)
}

// A receiver is how a Sender talks to a Destination.
type receiver struct {
	Sink
	encode encoder
	// secrets are the texts that no log or error may show, even if the server echoes them.
	secrets []string
	// limit is zero for the usual one.
	limit batchLimit
	// leftOut, if set, counts the values of a result that the server cannot store.
	leftOut func(*stream.Result) int
	// remember, if set, is given the queue's notes before anything is encoded.
	remember func(Notes)
	// confirm, if set, sends again what the server may have acknowledged and then lost. It reports whether any was in doubt.
	confirm func(context.Context) (doubted bool, err error)
	// probe, if set, tries the address and the credentials, and stores nothing.
	probe func(context.Context) error
	close func()
}

// A Format is how a result is written for a destination that has a choice.
type Format string

// The formats. Table is only for Stdout, and Accumulators only for MQTT and Kafka.
const (
	JSON         Format = "json"
	Line         Format = "line"
	Table        Format = "table"
	Accumulators Format = "accumulators"
)
