package configs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"weir/mqtt/topics"
)

// smallEdit is how many of its keys may change along with a pipeline's name.
const smallEdit = 3

// ID names a pipeline's stored state. It is the pipeline's first name, unless another had that.
func (j *Job) ID(name string) string { return cmp.Or(j.IDs[name], name) }

// Succeed gives each pipeline the ID of the one that it takes over from, or else a new one.
// The IDs are stored with the job, so recovery need not decide again.
func (j *Job) Succeed(before *Job) {
	l := lineage{old: before.Pipelines, next: j.Pipelines, forebears: map[string]string{}}
	for depth := range j.Pipelines {
		l.matchAt(depth)
	}
	l.matchNamesakes()

	taken := map[string]bool{}
	for _, p := range before.Pipelines {
		taken[before.ID(p.Name)] = true
	}
	j.IDs = map[string]string{}
	for _, p := range j.Pipelines {
		id := p.Name
		for n := 2; taken[id]; n++ {
			id = fmt.Sprintf("%s#%d", p.Name, n)
		}
		if forebear, has := l.forebears[p.Name]; has {
			id = before.ID(forebear)
		}
		if taken[id] = true; id != p.Name {
			j.IDs[p.Name] = id
		}
	}
}

// lineage matches the pipelines of two configs.
type lineage struct {
	old, next []Pipeline
	forebears map[string]string // old names, by new
}

func (l *lineage) heirOf(old string) (name string, has bool) {
	for name, forebear := range l.forebears {
		if forebear == old {
			return name, true
		}
	}
	return "", false
}

func (l *lineage) areFree(old, next string) bool {
	_, hasHeir := l.heirOf(old)
	_, hasForebear := l.forebears[next]
	return !hasHeir && !hasForebear
}

// matchAt matches the pipelines that are fed through so many others, the most alike first.
func (l *lineage) matchAt(depth int) {
	type pair struct {
		old, next string
		distance  int
	}
	var pairs []pair
	for i := range l.next {
		for k := range l.old {
			old, next := &l.old[k], &l.next[i]
			if depthOf(next, l.next) != depth || !l.readAlike(old, next) {
				continue
			}
			if changed := changedKeys(old, next); old.Name == next.Name {
				pairs = append(pairs, pair{old.Name, next.Name, 2 * changed})
			} else if changed <= smallEdit {
				pairs = append(pairs, pair{old.Name, next.Name, 2*changed + 1})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return a.distance - b.distance })
	for _, p := range pairs {
		if l.areFree(p.old, p.next) {
			l.forebears[p.next] = p.old
		}
	}
	for l.undoCopy(depth) {
	}
}

// undoCopy finds a name that stays with the same readings, and that would lose or gain state only because
// another pipeline is more like it. That is an edit beside a copy or a removal, and no rename.
func (l *lineage) undoCopy(depth int) (found bool) {
	for i := range l.next {
		next := &l.next[i]
		old := findPipeline(l.old, next.Name)
		heir, hasHeir := l.heirOf(next.Name)
		_, hasForebear := l.forebears[next.Name]
		if old == nil || hasHeir && hasForebear || depthOf(next, l.next) != depth || !l.readAlike(old, next) {
			continue
		}
		delete(l.forebears, heir)
		l.forebears[next.Name] = next.Name
		return true
	}
	return false
}

func (l *lineage) matchNamesakes() {
	for _, p := range l.next {
		if findPipeline(l.old, p.Name) != nil && l.areFree(p.Name, p.Name) {
			l.forebears[p.Name] = p.Name
		}
	}
}

// readAlike reports whether two pipelines are about the same readings.
func (l *lineage) readAlike(old, next *Pipeline) bool {
	isListed := func(f Field) bool {
		return slices.ContainsFunc(old.Fields, func(other Field) bool { return other.Name == f.Name })
	}
	if len(old.Fields) > 0 && len(next.Fields) > 0 && !slices.ContainsFunc(next.Fields, isListed) {
		return false
	}
	if old.From != "" || next.From != "" {
		return old.From != "" && l.forebears[next.From] == old.From
	}
	overlaps := func(p topics.Pattern) bool { return slices.ContainsFunc(old.Patterns(), p.Overlaps) }
	keepsMeasurement := old.Name != next.Name && next.Output.Measurement != next.Name && old.Output.Measurement == next.Output.Measurement
	return slices.ContainsFunc(next.Patterns(), overlaps) || keepsMeasurement
}

func findPipeline(all []Pipeline, name string) *Pipeline {
	if i := slices.IndexFunc(all, func(p Pipeline) bool { return p.Name == name }); i >= 0 {
		return &all[i]
	}
	return nil
}

func depthOf(p *Pipeline, all []Pipeline) (depth int) {
	for p = findPipeline(all, p.From); p != nil; p = findPipeline(all, p.From) {
		depth++
	}
	return depth
}

// changedKeys counts the keys in which two pipelines differ, but for those that follow from a name.
func changedKeys(a, b *Pipeline) (count int) {
	keysOf := func(p Pipeline) (keys map[string]json.RawMessage) {
		if p.Output.Measurement == p.Name {
			p.Output.Measurement = ""
		}
		p.Name, p.From, p.SQL = "", "", ""
		text, _ := json.Marshal(p) // it is stored so
		_ = json.Unmarshal(text, &keys)
		return keys
	}
	mine, theirs := keysOf(*a), keysOf(*b)
	all := maps.Clone(mine)
	maps.Copy(all, theirs)
	for key := range all {
		if !bytes.Equal(mine[key], theirs[key]) {
			count++
		}
	}
	return count
}

// labelSources says where each of the pipeline's device labels comes from, whatever it is called.
// Two pipelines share a source only if they subscribe alike, so that it tells the same devices apart.
func (p *Pipeline) labelSources() (sources []string) {
	for _, label := range p.DeviceLabels() {
		source := ""
		for _, s := range p.Sources() {
			source += s.labelSource(label)
		}
		sources = append(sources, source)
	}
	return sources
}

func (s *Source) labelSource(name string) string {
	pattern, _ := topics.Parse(s.NamedTopic()) // checkSource reports a bad one
	source := name
	if i := slices.IndexFunc(s.Labels, func(l Label) bool { return l.Name == name }); i >= 0 {
		l := s.Labels[i]
		source = fmt.Sprint("path ", cmp.Or(l.Path, l.Name), l.Split, l.First, l.Last)
	} else if i := slices.Index(pattern.Labels(), name); i >= 0 {
		source = fmt.Sprint("wildcard ", i)
	}
	return fmt.Sprintf("%q of %q;", source, pattern.Filter())
}
