package alarms

import (
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/stages"
	"weir/stream"
)

// Rule says when an alarm is raised and when it clears. It is for one goroutine.
type Rule struct {
	Raise, Clear  Condition // without Clear, it clears when Raise is false
	For, ClearFor time.Duration
	Shown         []string // the fields that its events carry
	Judged        int      // how many of those the conditions read. They come first, and the message reads the rest
}

// Condition is an expression, and the text that it was compiled from.
type Condition struct {
	*stages.Formula
	Source string
}

func (r *Rule) fingerprint() string {
	return fmt.Sprintf("raise %q for %d, clear %q for %d", r.Raise.Source, r.For, r.Clear.Source, r.ClearFor)
}

func (r *Rule) messageDigest() (digest uint16) {
	for _, name := range r.Shown[r.Judged:] {
		digest = digest*31 + uint16(xxhash.Sum64String(name))
	}
	return digest
}

// verdict is what one reading says of the two conditions. It is 0 if the reading lacks the fields of both.
type verdict uint8

const (
	raiseHolds verdict = 1 << iota
	raiseFails
	clearHolds
	clearFails
)

// forChange reports whether the reading meets the condition that would change an alarm in that state.
func (v verdict) forChange(raised bool) bool {
	return raised && v&clearHolds != 0 || !raised && v&raiseHolds != 0
}

// againstChange reports whether it fails that condition.
func (v verdict) againstChange(raised bool) bool {
	return raised && v&clearFails != 0 || !raised && v&raiseFails != 0
}

// Understands reports whether a reading has the fields of either condition.
func (r *Rule) Understands(reading *stream.Reading) bool { return r.verdictOn(reading) != 0 }

func (r *Rule) verdictOn(reading *stream.Reading) verdict {
	v := r.Raise.verdictOn(reading, raiseHolds, raiseFails)
	switch {
	case v == raiseHolds: // where the two overlap, the alarm stands rather than flaps
		return v | clearFails
	case r.Clear.Formula != nil:
		return v | r.Clear.verdictOn(reading, clearHolds, clearFails)
	case v == raiseFails:
		return v | clearHolds
	}
	return 0
}

// HasValue reports whether a reading has what the condition needs.
func (c Condition) HasValue(reading *stream.Reading) bool {
	return c.verdictOn(reading, raiseHolds, raiseFails) != 0
}

func (c Condition) verdictOn(reading *stream.Reading, holds, fails verdict) verdict {
	c.Bind(reading)
	switch value, known := c.Value(); {
	case !known:
		return 0
	case value != 0:
		return holds
	}
	return fails
}

// delay is how long a condition must hold to change an alarm in that state.
func (r *Rule) delay(raised bool) time.Duration {
	if raised {
		return r.ClearFor
	}
	return r.For
}

// fields names a sample's values, and leaves out those that it lacked.
func (r *Rule) fields(values []stream.Value) []stream.Field {
	fields := make([]stream.Field, len(r.Shown))
	for i, name := range r.Shown {
		fields[i] = stream.Field{Name: name, Value: values[i]}
	}
	return slices.DeleteFunc(fields, func(f stream.Field) bool { return f.Value.Kind() == stream.KindNull })
}
