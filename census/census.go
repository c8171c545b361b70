// Package census finds the parts of a config that have never had a value, such as a misspelt field.
// Such a part is no error in any one reading, and so would otherwise go unnoticed.
//
// A census decides no result and is not saved: it starts again with weir, and at a reload.
package census

import (
	"fmt"
	"slices"
	"strings"

	"weir/stream"
)

// A Subject is something that should have a value in some reading.
type Subject struct {
	What     string                     // as a sentence starts with it, such as `field "t"`
	HasValue func(*stream.Reading) bool // it is not called again once it has been true
	Reads    []string                   // the fields that it is made from, whose absence may be the cause
}

// Field returns the subject for a field.
func Field(name string, reads []string) Subject {
	return Subject{fmt.Sprintf("field %q", name), func(r *stream.Reading) bool { return has(r, name) }, reads}
}

func has(r *stream.Reading, name string) bool { return r.Value(name).Kind() != stream.KindNull }

// Census is a stage that changes nothing. Once each subject has had a value, it does nothing either.
type Census struct {
	waiting []Subject
	begun   bool
}

// Add makes the census wait for a subject's first value.
func (c *Census) Add(s Subject) {
	s.Reads = slices.Clone(s.Reads)
	c.waiting = append(c.waiting, s)
}

// Apply implements stages.Stage.
func (c *Census) Apply(r *stream.Reading) (keep bool) {
	if len(c.waiting) > 0 {
		c.see(r)
	}
	return true
}

func (c *Census) see(r *stream.Reading) {
	c.begun = true
	c.waiting = slices.DeleteFunc(c.waiting, func(s Subject) bool { return s.HasValue(r) })
	for i := range c.waiting {
		s := &c.waiting[i]
		s.Reads = slices.DeleteFunc(s.Reads, func(name string) bool { return has(r, name) })
	}
}

// Begun reports whether it has seen a reading.
func (c *Census) Begun() bool { return c.begun }

// Valueless says, of each subject that has had no value, that it has not, and why if that is known.
func (c *Census) Valueless() []string {
	var findings []string
	for _, s := range c.waiting {
		finding := s.What + " has never had a value"
		if len(s.Reads) > 0 {
			finding += ", as no reading had " + strings.Join(s.Reads, " or ")
		}
		findings = append(findings, finding)
	}
	return findings
}
