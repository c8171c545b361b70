package configs

// MaxConditions bounds the conditions of one trigger, nested ones included.
const MaxConditions = 64

// CannotFeed says why the pipeline's windows cannot be merged by another pipeline or a hub, or is empty.
func (p *Pipeline) CannotFeed() string {
	switch w := p.Window; {
	case p.Evictor != nil || w.Type == Sliding && w.Slide != w.Size:
		return "its windows overlap, evict or leave gaps, so readings would be counted twice or not at all"
	case w.Type != Tumbling && w.Type != Sliding && w.Type != Adaptive && w.Type != "":
		return "its windows, of type " + string(w.Type) + ", have no fixed bounds to merge by"
	case p.Top != nil || p.Having != "":
		return "top and having leave some of its readings out"
	}
	return ""
}
