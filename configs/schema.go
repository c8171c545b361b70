package configs

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// schema is the part of JSON Schema that describes a config.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Examples    []string           `json:"examples,omitempty"`
	Maximum     *int               `json:"maximum,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Additional  *bool              `json:"additionalProperties,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// Schema returns a JSON Schema of the config, for editors. It checks keys and types;
// only Load knows the rules between keys. No key is required, since a file in conf.d may hold any part.
func Schema() ([]byte, error) {
	m := schemaMaker{choices: probeChoices(), definitions: map[string]*schema{}}
	root := m.section(reflect.TypeFor[Config](), "")
	root.Dialect, root.Definitions = "http://json-schema.org/draft-07/schema#", m.definitions
	root.Description = "The settings of a weir agent."
	root.Properties["$schema"] = &schema{Type: []string{"string"}}
	return json.MarshalIndent(root, "", "  ")
}

// probeChoices learns the values that keys allow by watching the rules run, so that the two cannot drift apart.
func probeChoices() map[string][]string {
	choices := map[string][]string{"pipelines[0].preset": presetNames()}
	probe := func(upstreamType string) {
		l := &loader{failed: map[string]bool{}, onChoices: func(path string, allowed []string) {
			choices[path] = appendNew(choices[path], allowed...)
		}}
		_, _ = l.load([]*node{l.read("probe.yaml", fmt.Appendf(nil, `
upstreams: [{type: %s}]
pipelines: [{topic: a, time: {unit: s}, samples: {unit: s}, window: {type: none}, fields: [{name: v, counter: {}}]}]`, upstreamType))})
	}
	probe("stdout")
	for _, upstreamType := range choices["upstreams[0].type"] {
		probe(upstreamType)
	}
	return choices
}

type schemaMaker struct {
	choices     map[string][]string
	definitions map[string]*schema
}

func (m schemaMaker) section(t reflect.Type, path string) *schema {
	s := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Additional: new(false)}
	for _, field := range settingsOf(t) {
		property := m.value(field.Type, joinKey(path, field.key))
		if property.Ref != "" { // draft 7 ignores whatever stands beside $ref
			property = &schema{AnyOf: []*schema{property}}
		}
		property.Description = describe(t, field)
		s.Properties[field.key] = property
	}
	return s
}

func (m schemaMaker) value(t reflect.Type, path string) *schema {
	const duration = `-?([0-9.]+ ?(ns|us|µs|ms|s|m|h|d|w) ?)+`
	// Any value may be a variable, and null undoes a preset's.
	text := func(pattern string) *schema {
		return &schema{Type: []string{"string", "null"}, Pattern: `\$\{|^(` + pattern + `)$`}
	}
	either := func(kind, pattern string) *schema {
		s := text(pattern)
		s.Type = append([]string{kind}, s.Type...)
		return s
	}
	withUnit := func(pattern string, examples ...string) *schema {
		s := either("integer", "0|"+pattern)
		s.Maximum, s.Examples = new(0), examples
		return s
	}
	switch {
	case t == reflect.TypeFor[Duration]():
		return withUnit(duration, "30s", "5m", "1h", "7d")
	case t == reflect.TypeFor[Size]():
		return withUnit(`[0-9.]+ ?([kKmMgG]i?)?[bB]`, "64MiB")
	case t == reflect.TypeFor[Span]():
		return either("integer", `[0-9]+( ?mo)?|`+duration)
	case t.Kind() == reflect.Pointer:
		return m.value(t.Elem(), path)
	case t.Kind() == reflect.Slice:
		return &schema{Type: []string{"array", "null"}, Items: m.value(t.Elem(), path+"[0]")}
	case t.Kind() == reflect.Struct:
		return m.reference(t, path)
	case t.Kind() == reflect.Bool:
		return either("boolean", "true|false|yes|no|on|off")
	case t.Kind() == reflect.Float64:
		return either("number", `[-+0-9.eE]+`)
	case t.Kind() != reflect.String:
		return either("integer", `-?[0-9]+`)
	case strings.HasSuffix(path, ".aggregates[0]"):
		return &schema{AnyOf: []*schema{{Enum: append(slices.Clone(m.choices["pipelines[0].aggregates[0]"]), "p50", "p99")}, text(`p[0-9.]+`)}}
	}
	if t == reflect.TypeFor[FieldType]() {
		path = "pipelines[0].fields[0].type"
	}
	if allowed := m.choices[strings.Replace(path, ".also[0]", "", 1)]; allowed != nil {
		return &schema{AnyOf: []*schema{{Enum: allowed}, text("")}}
	}
	return &schema{Type: []string{"string", "number", "boolean", "null"}}
}

func (m schemaMaker) reference(t reflect.Type, path string) *schema {
	if _, begun := m.definitions[t.Name()]; !begun {
		m.definitions[t.Name()] = nil // triggers nest
		m.definitions[t.Name()] = m.section(t, path)
	}
	reference := &schema{Ref: "#/definitions/" + t.Name()}
	if hasShorthand(t) {
		return &schema{AnyOf: []*schema{{Type: []string{"string", "number"}}, reference}}
	}
	return reference
}

// describe finds a key's line in keyNotes(): that of its own type if there is one, else the one for any type.
func describe(t reflect.Type, s setting) string {
	if len(s.Index) > 1 {
		t = t.Field(s.Index[0]).Type
	}
	for _, owner := range []string{t.Name(), "*"} {
		if _, note, found := strings.Cut(keyNotes(), "\n"+owner+"."+s.key+" "); found {
			note, _, _ = strings.Cut(note, "\n")
			return note
		}
	}
	return ""
}
