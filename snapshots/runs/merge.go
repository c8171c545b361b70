package runs

import (
	"errors"
	"slices"
)

// errHole means that a merge has met damage which hides records of runs that are not among its inputs.
var errHole = errors.New("a damaged run must be merged with all that are older")

// merge makes one run of neighbouring ones. It can be done in parts, and counts for nothing until a manifest has its output.
type merge struct {
	prefix string
	inputs []*run
	oldest bool // the inputs start with the group's oldest run, so deletions have nothing left to hide
	from   *overlay
	to     *builder
}

// newMerge starts a merge of a group's runs from first on, and of any new changes.
func (db *DB) newMerge(g *group, first int, incoming ...source) *merge {
	m := &merge{prefix: g.prefix, inputs: slices.Clone(g.runs[first:]), oldest: first == 0, to: newBuilder(db.nextID)}
	db.nextID++
	var sources []source
	for _, r := range m.inputs {
		c := new(cursor)
		c.open(db, r, nil, nil)
		sources = append(sources, c)
	}
	m.from = newOverlay(append(sources, incoming...))
	return m
}

// proceed goes on until it has read about so many more bytes, and says whether the merge is complete.
func (m *merge) proceed(bytes uint64, put putFunc) (done bool, err error) {
	for start := m.from.read; m.from.read-start < bytes; {
		more := m.from.next()
		switch {
		case m.from.err != nil:
			return false, m.from.err
		case m.from.holed && !m.oldest:
			return false, errHole
		case !more:
			return true, m.to.finish(put)
		case !m.from.Deleted || !m.oldest:
			if err := m.to.add(*m.from.Change, put); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}

// replaceInputs returns runs with the merge's output in place of its inputs, or at their end if it has none.
func (m *merge) replaceInputs(runs []*run) []*run {
	at := len(runs)
	if len(m.inputs) > 0 {
		at = slices.Index(runs, m.inputs[0])
	}
	output := []*run{m.to.run}
	if m.to.run.count == 0 {
		output = nil
	}
	return slices.Concat(runs[:at], output, runs[at+len(m.inputs):])
}
