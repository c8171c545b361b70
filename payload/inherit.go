package payload

// Inherit adds what the format of an earlier decoder has learnt on this one's topics, such as Sparkplug's births.
func (d *Decoder) Inherit(from *Decoder) {
	if d.stateful != nil && from.stateful != nil {
		d.stateful.Inherit(from.stateful, d.Matches)
	}
}

// Succeed takes over what a decoder of the same pipeline has learnt of its devices, apart from its format's own state.
func (d *Decoder) Succeed(from *Decoder) {
	_ = d.Restore(from.AppendState(nil)) // its own encoding always decodes
	if d.stateful != nil {
		_ = d.stateful.Restore(nil) // to be inherited afresh, so that nothing goes stale on topics that are no longer heard
		d.Inherit(from)
	}
}
