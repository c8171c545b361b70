package configs

import "weir/aggregates"

// Naming returns the rule that names the fields of results.
func (o *Output) Naming() aggregates.Naming {
	n := aggregates.Naming{Template: o.FieldName}
	for _, r := range o.Rename {
		n.Renames = append(n.Renames, aggregates.Rename(r))
	}
	return n
}
