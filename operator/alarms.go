package operator

import "weir/stream"

// An Observer is the Spec of an operator that only looks on, as an alarm does. It may be given readings
// that have nothing for the pipeline's results, with no Timing, and it needs little history.
type Observer interface {
	Spec
	// Observes reports whether a reading has anything for it.
	Observes(r *stream.Reading) bool
}

// A Watcher is an operator that takes its own pipeline's results, and no readings. Its scope is PerResult.
type Watcher interface {
	// OnResult takes a window's result. partial says that the window was cut short by an edit.
	OnResult(k Key, r *stream.Result, partial bool, now Now)
}

// An Expecter is an operator that waits for devices, and so needs a key for each before it has heard from it.
type Expecter interface {
	// OnRepeat says that a key's device has sent what it had sent before, which goes to no operator as a reading.
	OnRepeat(k Key, now Now)
}

// Relisted is the Cause, for an Observer only, when an edit of a lookup has changed or removed a device's row.
const Relisted = Finished + 1

// ListeningClock tells the time in which weir could have heard its devices.
type ListeningClock interface {
	Now() stream.Listening
	// When is the running time at which to look whether the clock has reached a time.
	When(stream.Listening) stream.Running
	// StoppedSince reports whether the clock has stood still since it showed a time, so that more has passed than it says.
	StoppedSince(stream.Listening) bool
}

// Register is a few records that are stored with the state, and can be listed without a pass over every key.
// It outlives an edit for as long as some operator of the pipeline opens one of its name.
type Register interface {
	Get(name string) []byte // nil if there is none
	Put(name string, record []byte)
	Delete(name string)
	// Each visits the records in order of name, until visit returns false.
	Each(visit func(name string, record []byte) bool)
	// Abandoned reports, during an edit, that no operator will open it again.
	Abandoned() bool
}
