// Package alarms has the operators that raise and clear alarms: on readings, on a window's results, and on silence.
//
// Each alarm is an operator of its own, so an edit of one leaves the others as they are. An episode is one event
// that raises and one that clears. Conditions are judged in event time, once disorder has been waited for, and
// every wait counts only time in which weir could have heard. A live event is never taken back: readings that
// come after newer ones are a backlog, which is judged by itself.
package alarms

import (
	"fmt"
	"slices"
	"time"

	"weir/census"
	"weir/operator"
	"weir/placeholders"
	"weir/stages"
	"weir/stream"
)

// Identity is what every kind of alarm has.
type Identity struct {
	Name, Severity string
	Message        placeholders.Template
	Measurement    string
	Upstreams      []string // nil: all
	OwnUpstreams   bool     // they are not the pipeline's
}

func (id *Identity) fingerprint() string {
	text := fmt.Sprintf("alarm %q, severity %q", id.Name, id.Severity)
	if id.OwnUpstreams { // those that heard it raised must hear it cleared
		text += fmt.Sprintf(", to %q", slices.Sorted(slices.Values(id.Upstreams)))
	}
	return text
}

// OnReadings is an alarm on each device's readings. It implements operator.Observer.
type OnReadings struct {
	Identity
	*Rule
}

// Fingerprint implements operator.Spec.
func (s *OnReadings) Fingerprint() string {
	return s.Identity.fingerprint() + ", on readings, " + s.Rule.fingerprint()
}

// Scope implements operator.Spec.
func (*OnReadings) Scope() operator.Scope { return operator.PerDevice }

// Observes implements operator.Observer.
func (s *OnReadings) Observes(r *stream.Reading) bool { return s.Understands(r) }

// Build implements operator.Spec.
func (s *OnReadings) Build(env operator.Env) operator.Operator {
	return &readingsAlarm{judge: newJudge(&s.Identity, s.Rule, env, env.DeviceLabels, readingTimes(env.Watermark))}
}

// OnResults is an alarm on each key's window results. It implements operator.Observer.
type OnResults struct {
	Identity
	*Rule
	Lookup    *stages.Lookup // gives a result the values of its key; may be nil
	Census    *census.Census // is shown each result that is judged
	Early     bool           // a result that a trigger fires is whole, as in a global window or with purge
	OnArrival bool           // readings are stamped as they come, so a window whose time is over gets no more
}

// Fingerprint implements operator.Spec.
func (s *OnResults) Fingerprint() string {
	return s.Identity.fingerprint() + ", on results, " + s.Rule.fingerprint()
}

// Scope implements operator.Spec.
func (*OnResults) Scope() operator.Scope { return operator.PerResult }

// Observes implements operator.Observer.
func (*OnResults) Observes(*stream.Reading) bool { return false }

// Build implements operator.Spec.
func (s *OnResults) Build(env operator.Env) operator.Operator {
	return &resultsAlarm{spec: s, judge: newJudge(&s.Identity, s.Rule, env, env.KeyLabels, resultTimes(env.Watermark))}
}

// OnSilence is an alarm for a device that sends nothing for a time. It implements operator.Observer.
type OnSilence struct {
	Identity
	For time.Duration
}

// Fingerprint implements operator.Spec.
func (s *OnSilence) Fingerprint() string {
	return fmt.Sprintf("%s, silent for %d", s.fingerprint(), s.For)
}

// Scope implements operator.Spec.
func (*OnSilence) Scope() operator.Scope { return operator.PerDevice }

// Observes implements operator.Observer. Any value is a sign of life.
func (*OnSilence) Observes(r *stream.Reading) bool {
	return slices.ContainsFunc(r.Fields, func(f stream.Field) bool { return f.Value.Kind() != stream.KindNull })
}

// Build implements operator.Spec.
func (s *OnSilence) Build(env operator.Env) operator.Operator {
	return &silenceAlarm{reporter: newReporter(&s.Identity, env, env.DeviceLabels), limit: s.For, listening: env.Listening}
}

// spares keeps the memory of keys that have been packed.
type spares[K any] []*K

func (s *spares[K]) take() *K {
	n := len(*s)
	if n == 0 {
		return new(K)
	}
	k := (*s)[n-1]
	*s = (*s)[:n-1]
	return k
}

func (s *spares[K]) keep(k *K) {
	const maxSpares = 64
	if len(*s) < maxSpares {
		*s = append(*s, k)
	}
}
