package windows

import "weir/operator"

// current applies what has happened to the whole pipeline since the key was last used.
func (o *Operator) current(state operator.Key, now operator.Now) *Key {
	k := state.(*Key)
	o.adapt(k)
	o.closer.follow(k, now.Mark)
	return k
}

// adapt brings a key up to date with a loss of state, or an edit.
func (o *Operator) adapt(k *Key) {
	c := o.closer
	if k.era != c.out.Era {
		k.era = c.out.Era
		o.distrust(k)
	}
	if k.sliced != nil && !o.slices {
		c.slicer.unslice(k)
		c.reschedule(k)
	}
	if k.triggerID == c.triggerID {
		return
	}
	k.triggerID = c.triggerID
	for _, p := range k.panes {
		if p.trigger != nil {
			p.trigger.Forget()
		}
	}
}

// distrust moves a key off its points, which lost state may have written with more readings.
// A window that has nothing unreported starts again, so that no reading is at two points.
func (o *Operator) distrust(k *Key) {
	c := o.closer
	for _, p := range k.panes {
		c.out.abandon(k, p.contents)
		if p.bounded() && !p.changed() && o.spec.Top == nil {
			c.purge(k, p)
		}
	}
	if k.sliced != nil {
		for i := range k.sliced.emitted {
			c.out.Abandon(&k.ledger, &k.sliced.emitted[i].Point)
		}
	}
}
