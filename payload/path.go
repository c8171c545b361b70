package payload

import (
	"strings"

	"weir/payload/document"
)

// path leads to a value in a record: the first of its choices that is present.
type path []route

type route struct {
	text string // tried first as one key, since keys may contain dots
	keys []string
}

func parsePath(text string) path {
	if text == "" {
		return nil
	}
	var p path
	for choice := range strings.SplitSeq(text, "|") {
		r := route{text: strings.TrimSpace(choice)}
		if r.text != "." {
			r.keys = strings.Split(r.text, ".")
		}
		p = append(p, r)
	}
	return p
}

// flatNames returns the names under which the path's values would become fields.
func (p path) flatNames() []string {
	var names []string
	for _, r := range p {
		names = append(names, r.text, strings.Join(r.keys, "_"))
	}
	return names
}

// in returns what the route leads to from v, or nil.
func (r *route) in(v *document.Node) *document.Node {
	if len(r.keys) == 1 {
		return v.Child(r.text)
	}
	if len(r.keys) > 1 && v.Kind == document.Object {
		if found := v.Child(r.text); found != nil {
			return found
		}
	}
	return v.Find(r.keys...)
}

// in returns what the path leads to from v, or nil.
func (p path) in(v *document.Node) *document.Node {
	for i := range p {
		if found := p[i].in(v); found != nil {
			return found
		}
	}
	return nil
}

// scalar returns the path's number, boolean or non-empty text, or nil. It looks in the record,
// which is the last scope, and then in each object around it.
func (p path) scalar(scopes []*document.Node) *document.Node {
	for i := range p {
		for s := len(scopes) - 1; s >= 0; s-- {
			found := p[i].in(scopes[s])
			if found == nil {
				continue
			}
			if !found.IsContainer() && !found.IsBlank() {
				return found
			}
			break // a record's null is not made good by its message's value
		}
	}
	return nil
}
