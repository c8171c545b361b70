package configs

import (
	"cmp"
	"slices"
	"strings"

	"weir/aggregates"
	"weir/stream"
)

// FieldType is the value of type, for a field or a computed one.
type FieldType string

// kind is stream.KindNull if no type is given.
func (t FieldType) kind() stream.Kind {
	kind, _ := stream.ParseKind(string(t))
	return kind
}

// OrFloat is the type of an expression's result.
func (t FieldType) OrFloat() stream.Kind { return cmp.Or(t.kind(), stream.KindFloat) }

func (t FieldType) check(c checker) {
	likely := map[FieldType]string{"string": "text", "str": "text", "int": "integer", "long": "integer", "bool": "boolean", "double": "float", "number": "float"}
	if meant := likely[t]; meant != "" {
		c.fail("%q is not known; did you mean %q?", t, meant)
		return
	}
	c.oneOf(string(cmp.Or(t, "float")), "float", "integer", "boolean", "text")
}

// TypesKeep is the value of types under which a field has the type of its first value.
const TypesKeep = "keep"

func (s *Source) keepsTypes() bool { return s.Types == TypesKeep }

// IsGlob reports whether the entry stands for all the fields that fit its name.
func (f Field) IsGlob() bool { return stream.IsGlob(f.Name) }

// hasOpenFields reports whether devices may bring fields that the config does not name.
func (p *Pipeline) hasOpenFields() bool {
	return len(p.Fields) == 0 || slices.ContainsFunc(p.Fields, Field.IsGlob)
}

// listing returns the entry of fields that applies to a name, or nil: its own, or else the first glob that fits.
func (p *Pipeline) listing(name string) *Field {
	i := slices.IndexFunc(p.Fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		i = slices.IndexFunc(p.Fields, func(f Field) bool { return f.IsGlob() && stream.MatchGlob(f.Name, name) })
	}
	if i < 0 {
		return nil
	}
	return &p.Fields[i]
}

// kindOf is a field's type, or stream.KindNull where its values tell.
func (p *Pipeline) kindOf(name string) stream.Kind {
	f := cmp.Or(p.listing(name), new(Field))
	if f.Type == "" && f.Expr == "" && (p.keepsTypes() || p.merges()) {
		return stream.KindNull
	}
	return f.Type.OrFloat()
}

// kindThrough is kindOf, through any cascade.
func (p *Pipeline) kindThrough(name string, earlier []Pipeline) stream.Kind {
	if i := slices.IndexFunc(earlier, func(e Pipeline) bool { return e.Name == p.From }); i >= 0 {
		return earlier[i].kindThrough(name, earlier[:i])
	}
	return p.kindOf(name)
}

func (p *Pipeline) hasOnlyFloats(earlier []Pipeline) bool {
	if len(p.Fields) > 0 {
		return !slices.ContainsFunc(p.Fields, func(f Field) bool { return p.kindThrough(f.Name, earlier) != stream.KindFloat })
	}
	if i := slices.IndexFunc(earlier, func(e Pipeline) bool { return e.Name == p.From }); i >= 0 {
		return earlier[i].hasOnlyFloats(earlier[:i])
	}
	return p.kindOf(anyField) == stream.KindFloat
}

// checkTypes applies the rules between fields' types and the rest of a pipeline.
func (p *Pipeline) checkTypes(c checker, earlier []Pipeline) {
	c.at("types").oneOf(cmp.Or(p.Types, "float"), "float", TypesKeep)
	for i, f := range p.Fields {
		at, kind := c.at("fields").index(i), p.kindThrough(f.Name, earlier)
		f.Type.check(at.at("type"))
		if p.From != "" {
			at.refuse("a field has the type that it has in the pipeline that reads it", "type")
		}
		if stream.IsGlob(f.Name) {
			at.refuse("a name with * stands for many fields", "path", "expr")
		}
		if kind == stream.KindText {
			at.refuse("this is for numbers, and the field is text", "valid", "ignore", "counter")
		}
		if at.at("type").failed() || p.Window.Type == NoWindow {
			continue
		}
		checkApplicable(at.at("aggregates"), f.Aggregates, kind)
		if len(f.Aggregates) == 0 && !f.Hidden && len(p.Aggregates) > 0 && len(aggregates.Applicable(p.Aggregates, kind)) == 0 {
			at.fail("none of the pipeline's aggregates applies to %q, which is of type %s; give it aggregates of its own, or another type", f.Name, kind)
		}
	}
	if p.hasOnlyFloats(earlier) {
		checkApplicable(c.at("aggregates"), p.Aggregates, stream.KindFloat)
	}
	if p.Top != nil && p.isText(p.Top.By, earlier) {
		c.at("top").at("by").fail("%s is text, and keys are ranked by a number; choose another", p.Top.By)
	}
}

func checkApplicable(c checker, names []string, kind stream.Kind) {
	for i, name := range names {
		switch a, known := aggregates.Parse(name); {
		case !known || a.AppliesTo(kind):
		case kind == stream.KindText:
			c.index(i).fail("text has no %s; use %s", name, strings.Join(aggregates.Applicable(aggregates.Names(), kind), ", "))
		default:
			c.index(i).fail("%s is for states, not floats; list the field with type: text, integer or boolean", name)
		}
	}
}

// isText reports whether a name for something about a window can only mean text.
func (p *Pipeline) isText(name string, earlier []Pipeline) (text bool) {
	aggregates.Split(name, func(field, _ string, a aggregates.Aggregate) {
		text = text || a.TypeFor(p.kindThrough(field, earlier)) == stream.KindText
	})
	return text || slices.ContainsFunc(p.Compute, func(c Computed) bool { return c.Name == name && c.Type.kind() == stream.KindText })
}
