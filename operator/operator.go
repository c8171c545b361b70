// Package operator is the contract between a pipeline and what it hands readings to: windows, forwarding, alarms.
//
// As in Flink, an operator has state for each key, and timers on it. The pipeline finds, stores and expires
// that state, and wakes it when it is due. An operator does no I/O and reads no clock, so the same calls
// always give the same results.
package operator

import (
	"errors"
	"time"

	"weir/aggregates"
	"weir/history"
	"weir/points"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

// Refusals past a limit wrap these.
var (
	ErrTooManyKeys   = errors.New("too many keys")
	ErrTooManyFields = errors.New("too many fields")
)

// Trimmed is the error of an Operator.Admit that has taken some fields out of a reading. The rest of it still counts.
type Trimmed struct{ Reason error }

func (t Trimmed) Error() string { return t.Reason.Error() }
func (t Trimmed) Unwrap() error { return t.Reason }

// Spec describes an operator. Package configs makes one from a pipeline's settings.
type Spec interface {
	// Fingerprint is the same for operators that can read each other's stored keys.
	Fingerprint() string
	Scope() Scope
	Build(env Env) Operator
}

// Scope says whose readings share a Key.
type Scope uint8

// The scopes.
const (
	PerKey    Scope = iota // those with the same stream.Reading.Key
	PerDevice              // those of one device
	Whole                  // all of the pipeline's
	PerResult              // the results of one stream.Reading.Key, in a record apart from the window's
)

// Operator turns elements and the passing of time into results. It is for one goroutine.
type Operator interface {
	// NewKey returns the state of a key that has had no element.
	NewKey(name string, now Now) Key
	// Unpack reads what Key.Pack wrote.
	Unpack(name string, c *wire.Codec) Key
	// Recycle says that a Key has been packed, and its memory may serve for another.
	Recycle(k Key)

	// Admit returns why a reading is past a limit, if it is, and changes no state. k is nil for a new key.
	Admit(k Key, r *stream.Reading) error
	OnReading(k Key, e *Element, now Now) Outcome
	// OnTimer is called when the key may be due.
	OnTimer(k Key, now Now)
	// Retire emits what the key still has to say. Unless the cause is Expired, it must then let the key go.
	Retire(k Key, cause Cause, now Now) (keep bool)
}

// Key is an operator's state for one key.
type Key interface {
	// Due is no later than the key's next work. Its event time counts only under a shared watermark.
	Due() stream.Due
	Size() int // about how many bytes of memory it holds
	Pack(c *wire.Codec)
}

// Now is the time of one call.
type Now struct {
	stream.Now
	// Mark is the shared watermark before this element, or -stream.Forever if each device has its own.
	Mark stream.Time
}

// Origin is the device that an element comes from.
type Origin struct {
	Device, Key stream.Labels
	watermark.Timing
}

// Element is a reading, with all that the pipeline has worked out about it.
type Element struct {
	Origin
	Reading *stream.Reading
	Credits []aggregates.Credit // what it changes between its neighbours
}

// Outcome is what became of a reading.
type Outcome uint8

// The outcomes.
const (
	Counted Outcome = iota
	TooLate
)

// Cause is why a key is retired.
type Cause uint8

// The causes.
const (
	Expired  Cause = iota // it has been silent for the state's TTL
	Edited                // the operator has been changed or removed
	Finished              // the recording has ended
)

// A Creditor is an operator that takes credits without a reading, as a silent device's values stand on.
type Creditor interface {
	OnCredits(k Key, from *Origin, credits []aggregates.Credit, now Now)
}

// A Merger is an operator that takes the windows of a pipeline below, or of a gateway.
type Merger interface {
	// AdmitPartial is as Operator.Admit.
	AdmitPartial(k Key, p *aggregates.Partial) error
	// OnPartial takes part of a window, or with a nil one only the mark in from.
	OnPartial(k Key, from *Origin, p *aggregates.Partial, now Now)
}

// A Closer is an operator that must know when an edit has retired all its keys.
type Closer interface {
	Close()
}

// A Lister is an operator that can show a key's windows. It changes nothing.
type Lister interface {
	// Results visits a key's windows as they now stand, oldest first, until visit returns false. k is nil if it has expired.
	Results(k Key, q Query, visit func(*stream.Result) bool)
	// OpenWindows lists those that have a result still to give. member is as Query.Member.
	OpenWindows(k Key, member string, limit int) []OpenWindow
}

// Query asks for the results of one key whose points stand from one time to another.
type Query struct {
	Name     string // of the operator's Key
	Member   string // the stream.Reading.Key
	From, To stream.Time
}

// OpenWindow is a window that has a result still to give.
type OpenWindow struct {
	Start, End stream.Time // End is 0 for count and global windows
	Readings   int64
	Supplement bool
}

// Env is what a pipeline gives each of its operators.
type Env struct {
	Pipeline     string
	KeyLabels    []string
	DeviceLabels []string
	Gathers      bool // one Key may have readings of several devices
	Watermark    watermark.Strategy
	TTL          time.Duration
	Tags         []stream.Label // for its points
	// OfFormat1 says that it is stepping a journal of format 1, and must place its points as that release did.
	OfFormat1 bool

	Out     Emitter
	Points  *points.Registry
	Gauges  *Gauges
	History *history.Log // its own
	Damaged func()       // to be told of a record there that will not decode

	Listening ListeningClock
	Register  func(name string) Register
}

// Gauges is an operator's figures. The pipeline stores them.
type Gauges struct {
	OpenWindows int64
	MarkLag     time.Duration // wall time less the mark of the key that last had a reading; not stored
}

// Emitter takes an operator's output. It keeps nothing that it is given.
type Emitter interface {
	Result(r *stream.Result)
	// Window is Result for a window of a key, with the readings that no earlier result had.
	// closes says that the key's mark has passed the window's end.
	Window(r *stream.Result, key string, fresh aggregates.Partial, closes bool)
	// Whole comes before Window if an upstream may lack the window's earlier results. all is every reading of the window.
	Whole(r *stream.Result, all aggregates.Partial, closes bool)
	// Busy reports that this step has emitted its share. An operator that can should leave the rest, and fall due at once.
	Busy() bool
	// Mark says how far a key's windows are complete, and that it may have no more to say for as long as quiet.
	Mark(key string, mark stream.Time, quiet time.Duration)
}
