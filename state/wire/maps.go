package wire

import (
	"maps"
	"slices"
)

// Map codes a map in the order of its keys.
func Map[T any](c *Codec, m *map[string]*T, code func(*T)) {
	names := slices.Sorted(maps.Keys(*m))
	for i := range List(c, &names) {
		c.String(&names[i])
		code(Entry(m, names[i]))
	}
}

// Entry finds a map's value, and makes it and the map if need be.
func Entry[T any](m *map[string]*T, name string) *T {
	if *m == nil {
		*m = map[string]*T{}
	}
	if (*m)[name] == nil {
		(*m)[name] = new(T)
	}
	return (*m)[name]
}
