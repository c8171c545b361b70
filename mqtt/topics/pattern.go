// Package topics matches MQTT topics against patterns such as sensors/{device}/env.
//
// A level is literal text, + (any one level), {label} (any one level, captured),
// or, last, # (the rest) or {label...} (the rest, one level or more, captured).
// As in MQTT, a leading wildcard does not match a topic that starts with $.
package topics

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	literal kind = iota
	oneLevel
	rest
)

type level struct {
	kind  kind
	text  string
	label string
}

// Pattern is a parsed topic pattern.
type Pattern struct{ levels []level }

// Parse reads a pattern. Its errors say how to fix it.
func Parse(text string) (Pattern, error) {
	switch {
	case text == "":
		return Pattern{}, errors.New(`the topic is empty; write it in quotes, such as "sensors/{device}/env"`)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return Pattern{}, errors.New("the topic has a control character or invalid UTF-8, which brokers refuse; remove it")
	case strings.HasPrefix(text, "$share/"), strings.HasPrefix(text, "$queue/"):
		return Pattern{}, errors.New("a shared subscription splits a device's readings between agents; give each agent its own topics")
	}
	var p Pattern
	parts := strings.Split(text, "/")
	for i, part := range parts {
		l, err := parseLevel(part)
		switch {
		case err != nil:
			return Pattern{}, err
		case l.kind == rest && i < len(parts)-1:
			return Pattern{}, fmt.Errorf("%s matches the rest of a topic, so it must come last; use + or {label} for one level", part)
		case l.label != "" && slices.Contains(p.Labels(), l.label):
			return Pattern{}, fmt.Errorf("the label {%s} appears twice; rename one", l.label)
		}
		p.levels = append(p.levels, l)
	}
	return p, nil
}

func parseLevel(part string) (level, error) {
	const reserved = "+#{}"
	switch {
	case part == "+":
		return level{kind: oneLevel}, nil
	case part == "#":
		return level{kind: rest}, nil
	case !strings.ContainsAny(part, reserved):
		return level{text: part}, nil
	}
	name, opened := strings.CutPrefix(part, "{")
	name, closed := strings.CutSuffix(name, "}")
	name, many := strings.CutSuffix(name, "...")
	braced := opened && closed
	plainName := name != "" && !strings.ContainsAny(name, reserved)
	if !braced || !plainName {
		return level{}, fmt.Errorf("in %q, a wildcard or {label} must fill its whole level, as in \"sensors/{device}/env\"", part)
	}
	if many {
		return level{kind: rest, label: name}, nil
	}
	return level{kind: oneLevel, label: name}, nil
}

// Labels returns the pattern's label names, in order.
func (p Pattern) Labels() []string {
	var names []string
	for _, l := range p.levels {
		if l.label != "" {
			names = append(names, l.label)
		}
	}
	return names
}

// Match reports whether topic fits, and appends each label's value, a slice of topic, to values.
func (p Pattern) Match(topic []byte, values [][]byte) ([][]byte, bool) {
	if isSystem(topic) && p.levels[0].kind != literal {
		return values, false
	}
	more := true
	for i := range p.levels {
		l := &p.levels[i]
		if l.kind == rest {
			if l.label == "" {
				return values, true
			}
			return append(values, topic), more
		}
		if !more {
			return values, false
		}
		part := topic
		if slash := bytes.IndexByte(topic, '/'); slash >= 0 {
			part, topic = topic[:slash], topic[slash+1:]
		} else {
			more = false
		}
		if l.kind == literal && string(part) != l.text {
			return values, false
		}
		if l.label != "" {
			values = append(values, part)
		}
	}
	return values, !more
}

// isSystem reports that a topic is one that no leading wildcard matches.
func isSystem(topic []byte) bool { return len(topic) > 0 && topic[0] == '$' }

// Filter returns the pattern as an MQTT topic filter.
func (p Pattern) Filter() string {
	parts := make([]string, len(p.levels))
	for i, l := range p.levels {
		parts[i] = [...]string{literal: l.text, oneLevel: "+", rest: "#"}[l.kind]
	}
	return strings.Join(parts, "/")
}
