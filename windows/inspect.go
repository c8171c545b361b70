package windows

import "weir/operator"

// OpenWindows implements operator.Lister.
func (o *Operator) OpenWindows(state operator.Key, member string, limit int) (open []operator.OpenWindow) {
	k := state.(*Key)
	for _, p := range k.panes {
		if p.ended && !p.changed() || len(open) == limit {
			continue
		}
		shown := operator.OpenWindow{Start: p.Start, Readings: p.summary(k.schema, member).Readings, Supplement: p.supplement}
		if p.bounded() {
			shown.End = p.End
		}
		open = append(open, shown)
	}
	if w := k.sliced; w != nil {
		for n := range w.unfinished.all() {
			if len(open) == limit {
				break
			}
			bounds := o.closer.slicer.grid.window(n)
			open = append(open, operator.OpenWindow{Start: bounds.Start, End: bounds.End, Readings: w.Readings(n)})
		}
	}
	return open
}
