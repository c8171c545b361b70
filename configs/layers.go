package configs

import (
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/viper"
)

// layers decides each of the agent's keys: a flag beats a variable, which beats the files,
// of which the last wins. viper holds the layers, with each key under its dotted path.
//
// A file's value goes in as its *node, since viper's own decoders forget lines and spellings.
// A list is one value, so viper never sees, or lower-cases, what is in a pipeline.
type layers struct {
	viper   *viper.Viper
	origins map[string]string // by key, the variable or flag that sets it
}

func newLayers() *layers { return &layers{viper: viper.New(), origins: map[string]string{}} }

// sectionOf returns the struct that a key's own keys fill, or nil if the key takes a value or a list.
func sectionOf(s setting) reflect.Type {
	switch {
	case !isSection(s.Type) || s.Type.Kind() == reflect.Slice:
		return nil
	case s.Type.Kind() == reflect.Pointer:
		return s.Type.Elem()
	}
	return s.Type
}

func joinKey(section, key string) string { return strings.TrimPrefix(section+"."+key, ".") }

// addFile lays a file over those before it, and reports its unknown keys outside lists.
func (l *layers) addFile(file checker) {
	values := map[string]any{}
	l.collect(file, reflect.TypeFor[Config](), values)
	_ = l.viper.MergeConfigMap(values) // it has no way to fail
}

func (l *layers) collect(section checker, t reflect.Type, values map[string]any) {
	section.refuseUnknownKeys(t)
	topLevel := section.path == ""
	for _, s := range settingsOf(t) {
		c := section.at(s.key)
		if c.node == nil {
			continue
		}
		earlier, wasSet := l.viper.Get(c.path).(*node)
		wasSection := wasSet && earlier.shape == mapping
		commentedOut := c.node.shape == blank && (wasSection || wasSet && topLevel)
		if commentedOut {
			continue
		}
		values[c.path] = c.node
		extendsList := topLevel && wasSet && earlier.shape == list && c.node.shape == list
		switch inner := sectionOf(s); {
		case extendsList:
			c.node.children = slices.Concat(earlier.children, c.node.children)
		case inner != nil && c.node.shape == mapping:
			l.collect(c, inner, values)
		case wasSection: // null removes a section with all its keys
			for _, key := range l.viper.AllKeys() {
				if strings.HasPrefix(key, c.path+".") {
					values[key] = nil
				}
			}
		}
	}
}

// resolve returns the winning value of each key of the section t, whose path is given.
func (l *layers) resolve(path string, t reflect.Type) []*node {
	var children []*node
	for _, s := range settingsOf(t) {
		key := joinKey(path, s.key)
		value := l.value(key, s)
		if inner := sectionOf(s); inner != nil {
			value = sectionWithKeys(value, l.resolve(key, inner))
		}
		if value != nil {
			value.key = s.key
			children = append(children, value)
		}
	}
	return withoutDisplacedSecrets(children)
}

func (l *layers) value(key string, s setting) *node {
	switch value := l.viper.Get(key).(type) {
	case *node:
		return new(*value)
	case string:
		return overrideNode(l.origins[key], value, s.Type)
	}
	return nil
}

// sectionWithKeys fills the section that the files have, if any. A variable or a flag may be all that there is of it.
func sectionWithKeys(written *node, keys []*node) *node {
	malformed := written.written() && written.shape != mapping
	if malformed || len(keys) == 0 && !written.written() {
		return written
	}
	place := written
	if !written.written() {
		place = keys[0]
	}
	return &node{shape: mapping, children: keys, file: place.file, line: place.line}
}

// withoutDisplacedSecrets lets a variable for password replace a file's password_file, and the reverse.
func withoutDisplacedSecrets(keys []*node) []*node {
	section := &node{shape: mapping, children: slices.Clone(keys)}
	return slices.DeleteFunc(keys, func(n *node) bool {
		secret, isFile := strings.CutSuffix(n.key, "_file")
		twin := section.child(n.key + "_file")
		if isFile {
			twin = section.child(secret)
		}
		return twin != nil && twin.override && !n.override
	})
}
