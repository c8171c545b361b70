package discover

import (
	"fmt"
	"slices"

	"weir/stream"
)

// clashes checks a proposal against the decoder's own readings: one series has one value at a time.
type clashes struct {
	values map[slot]stream.Value
	count  int
	fields []string
}

type slot struct {
	device, field string
	time          stream.Time
}

func (c *clashes) note(r *stream.Reading) {
	if r.OnArrival {
		return
	}
	if c.values == nil {
		c.values = map[slot]stream.Value{}
	}
	for _, f := range r.Fields {
		at := slot{string(r.Device), f.Name, r.Time}
		earlier, found := c.values[at]
		if len(c.values) < 10*maxRows {
			c.values[at] = f.Value
		}
		if found && earlier != f.Value {
			c.count++
			if !slices.Contains(c.fields, f.Name) {
				c.fields = append(c.fields, f.Name)
			}
		}
	}
}

func (c *clashes) comment() []string {
	if c.count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("# Check this: a device has two values of %s at one time (%d of those sampled). If they are from two sensors, "+
		"add a label that tells them apart.", summarize(c.fields, 3), c.count)}
}
