package topics

import "slices"

// Cover returns sorted filters that match all that the patterns do, no two of which match
// one topic: some brokers send a message once for each filter that it matches.
func Cover(patterns []Pattern) []string {
	var cover []Pattern
	for _, p := range patterns {
		for {
			i := slices.IndexFunc(cover, p.Overlaps)
			if i < 0 {
				break
			}
			p = p.widen(cover[i])
			cover = slices.Delete(cover, i, i+1)
		}
		cover = append(cover, p)
	}
	filters := make([]string, len(cover))
	for i, p := range cover {
		filters[i] = p.Filter()
	}
	slices.Sort(filters)
	return filters
}

// Overlaps reports whether some topic matches the filters of both patterns.
func (p Pattern) Overlaps(q Pattern) bool {
	if p.system() != q.system() {
		return false
	}
	for i := 0; ; i++ {
		a, inP := p.at(i)
		b, inQ := q.at(i)
		switch {
		case a.kind == rest || b.kind == rest:
			return true
		case !inP || !inQ:
			return inP == inQ
		case a.kind == literal && b.kind == literal && a.text != b.text:
			return false
		}
	}
}

// widen returns the narrowest pattern that includes both p and q, which overlap.
func (p Pattern) widen(q Pattern) Pattern {
	var wide Pattern
	for i := range max(len(p.levels), len(q.levels)) {
		a, _ := p.at(i)
		b, _ := q.at(i)
		if b.kind > a.kind {
			a = b
		}
		wide.levels = append(wide.levels, a)
		if a.kind == rest {
			break
		}
	}
	return wide
}

func (p Pattern) at(i int) (level, bool) {
	if i < len(p.levels) {
		return p.levels[i], true
	}
	return level{}, false
}

func (p Pattern) system() bool {
	first := p.levels[0].text
	return first != "" && first[0] == '$'
}
