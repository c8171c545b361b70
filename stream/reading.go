package stream

import "slices"

// Reading is one device's values at one time. Its producer reuses it and its slices,
// so a receiver copies what it keeps. Names and values are safe to keep.
type Reading struct {
	Device    Labels // the values of all its labels: whose clock this is
	Key       Labels // the values of the pipeline's key labels: whose windows it goes to
	Time      Time
	OnArrival bool    // Time is the gateway's, not the device's
	Fields    []Field // no two share a name; a null one ends the value that stood

	TimeFault error // why its device's own time was not used, if one was expected

	Historical bool // its device says that it is old, so its time says nothing of the device's clock
	Gone       bool // it only says that its device has died, which ends every value
}

// Index returns the place in Fields of the one with that name, or -1.
func (r *Reading) Index(name string) int {
	return slices.IndexFunc(r.Fields, func(f Field) bool { return f.Name == name })
}

// Value returns a field's value, which is null if the reading lacks it.
func (r *Reading) Value(name string) Value {
	if i := r.Index(name); i >= 0 {
		return r.Fields[i].Value
	}
	return Value{}
}
