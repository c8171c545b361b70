package aggregates

import "strings"

// Naming is the rule that names the fields of results.
type Naming struct {
	Template string // over {field} and {aggregate}
	Renames  []Rename
}

// Rename gives another name to <field>_<aggregate>, to an aggregate of every field, or to a forwarded field.
type Rename struct{ From, To string }

// Field names one aggregate of one field.
func (n Naming) Field(field, aggregate string) string {
	parts := strings.Split(n.Template, "{aggregate}") // first, so that braces in a name stay text
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, "{field}", field)
	}
	return n.rename(field+"_"+aggregate, strings.Join(parts, n.rename(aggregate, aggregate)))
}

// State names the time in one state of one field.
func (n Naming) State(field, state string) string {
	return n.rename(field+"_"+statePrefix+state, n.Field(field, definitions[TimeIn].name)+"_"+state)
}

// Forwarded names a field that goes up as it came.
func (n Naming) Forwarded(field string) string { return n.rename(field, field) }

func (n Naming) rename(from, otherwise string) string {
	for _, r := range n.Renames {
		if r.From == from {
			return r.To
		}
	}
	return otherwise
}
