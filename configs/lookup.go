package configs

import (
	"slices"

	"weir/lookup"
	"weir/payload/csv"
	"weir/stream"
)

// Lookup adds what a CSV file has in the row that a reading's labels find.
type Lookup struct {
	File    string   `json:"file"`
	By      []string `json:"by"`
	Labels  []string `json:"labels,omitempty"`
	Values  []string `json:"values,omitempty"`
	Decimal string   `json:"decimal,omitempty"` // point or comma; empty: the file's numbers tell

	// Load reads the file into Table. The stored settings have only its Digest, and the state has the table under that.
	Digest string        `json:"digest" config:"-"`
	Table  *lookup.Table `json:"-"`
}

func (p *Pipeline) lookupColumns() lookup.Columns {
	l := p.Lookup
	texts := slices.DeleteFunc(slices.Clone(l.Values), func(name string) bool { return p.kindOf(name) != stream.KindText })
	marks := map[string]csv.Marks{"point": csv.Point, "comma": csv.Comma}
	return lookup.Columns{By: l.By, Labels: l.Labels, Values: l.Values, Texts: texts, Decimal: marks[l.Decimal]}
}

// Lookups returns those of the job's pipelines.
func (j *Job) Lookups() (all []*Lookup) {
	for i := range j.Pipelines {
		if l := j.Pipelines[i].Lookup; l != nil {
			all = append(all, l)
		}
	}
	return all
}

func (p *Pipeline) lookupLabels() []string {
	if p.Lookup == nil {
		return nil
	}
	return p.Lookup.Labels
}

// rowFollowsFrom reports whether the pipeline has a lookup whose row those labels decide.
func (p *Pipeline) rowFollowsFrom(labels []string) bool {
	return p.Lookup != nil && len(without(p.Lookup.By, labels)) == 0
}

// without returns the names that are not among the others.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func (p *Pipeline) checkLookup(c checker) {
	l, problems := p.Lookup, len(c.loader.problems)
	if l == nil {
		return
	}
	if p.merges() {
		c.fail("this pipeline merges accumulators and sees no readings; move the lookup to the one that does, whose labels then come along")
		return
	}
	if l.File == "" {
		c.at("file").fail("a file is needed; name a CSV file, such as machines.csv")
	}
	if len(l.By) == 0 {
		c.at("by").fail("a label is needed to find the row by; write one such as by: [device], which must also be a column's name")
	}
	if l.Decimal != "" {
		c.at("decimal").oneOf(l.Decimal, "point", "comma")
	}
	p.checkLookupColumns(c)
	if len(c.loader.problems) == problems && !c.failed() {
		l.load(c.at("file"), p.lookupColumns())
	}
}

func (p *Pipeline) checkLookupColumns(c checker) {
	l, labels := p.Lookup, p.decodedLabels()
	for i, name := range l.By {
		switch at := c.at("by").index(i); {
		case !slices.Contains(labels, name):
			at.fail("the pipeline has no label %q; %s", name, advise(name, labels))
		case slices.Index(l.By, name) < i:
			at.fail("%q is listed twice; remove one", name)
		}
	}
	taken := slices.Concat(labels, p.ownLabels())
	column := func(at checker, name string) {
		if at.name(name) && slices.Contains(taken, name) {
			at.fail("the pipeline has a label or a column named %q already; rename one", name)
		}
		taken = append(taken, name)
	}
	for i, name := range l.Labels {
		column(c.at("labels").index(i), name)
	}
	for i, name := range l.Values {
		at := c.at("values").index(i)
		column(at, name)
		if slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Name == name && f.Path != "" }) {
			at.fail("the field %q is read from a path in the message; rename one", name)
		}
	}
}

func (l *Lookup) load(c checker, columns lookup.Columns) {
	path := c.loader.besideConfig(l.File)
	text, err := readAtMost(path, lookup.MaxFileSize+1)
	if err != nil {
		c.fail("%s cannot be read (%v); check its name, and that weir's user may read it", path, withoutPath(err))
		return
	}
	if l.Table, err = lookup.Read(text, columns); err != nil {
		c.fail("%s: %v", path, err)
		return
	}
	l.Digest = l.Table.Digest()
}
