package status

import (
	"fmt"
	"math"
	"slices"
)

// fleet gathers what devices have in common, so that a thousand with one fault get one piece of advice.
type fleet struct {
	clocks     int
	groups     []*group
	wrongClock group
}

// A group is the devices of one pipeline that share a zone's offset, or that straggle.
type group struct {
	pipeline          string
	zone              Seconds // 0: they straggle
	devices           int
	example           string
	least, most       Seconds // of their clock offsets, or their disorder
	stragglers        uint64
	allowedOutOfOrder Seconds
}

// advisedGroups is how many of the largest groups get advice.
const advisedGroups = 8

func (g *group) add(d *Device, measure Seconds) {
	if g.devices == 0 {
		g.example, g.least, g.most = string(d.appendName(nil)), measure, measure
	}
	g.devices++
	g.least, g.most = min(g.least, measure), max(g.most, measure)
}

func (g *group) who() string {
	if g.devices == 1 {
		return fmt.Sprintf("%q", g.example)
	}
	return fmt.Sprintf("%s (such as %q)", counted(g.devices, "device"), g.example)
}

func (f *fleet) group(pipeline string, zone Seconds) *group {
	i := slices.IndexFunc(f.groups, func(g *group) bool { return g.pipeline == pipeline && g.zone == zone })
	if i < 0 {
		i, f.groups = len(f.groups), append(f.groups, &group{pipeline: pipeline, zone: zone})
	}
	return f.groups[i]
}

func (f *fleet) add(d *Device) {
	if d.Derived {
		return
	}
	if d.straggles() && d.MaxDisorder > d.OutOfOrderness {
		g := f.group(d.Pipeline, 0)
		g.add(d, d.MaxDisorder)
		g.stragglers += d.Stragglers
		g.allowedOutOfOrder = d.OutOfOrderness
	}
	if !d.HasClock {
		return
	}
	f.clocks++
	// A backlog's times are old too, but its offset shrinks as it catches up.
	if !d.Steady || d.ClockOffset.abs() <= skewLimit {
		return
	}
	if zone, ok := zoneNear(d.ClockOffset); ok {
		f.group(d.Pipeline, zone).add(d, zone)
	} else {
		f.wrongClock.add(d, d.ClockOffset)
	}
}

// zoneNear returns the UTC offset that a clock's error is close to, if some place uses it.
func zoneNear(offset Seconds) (Seconds, bool) {
	hours := math.Round(float64(offset)/900) / 4
	inUse := hours == math.Trunc(hours) && hours >= -12 && hours <= 14 ||
		slices.Contains([]float64{-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75}, hours)
	zone := Seconds(hours * 3600)
	return zone, inUse && hours != 0 && (offset-zone).abs() <= skewLimit
}

func direction(offset Seconds) string {
	if offset < 0 {
		return fmt.Sprint(-offset, " behind")
	}
	return fmt.Sprint(offset, " ahead of")
}

func (f *fleet) advice() []string {
	n := notes{}
	slices.SortStableFunc(f.groups, func(a, b *group) int { return b.devices - a.devices })
	for _, g := range f.groups[:min(len(f.groups), advisedGroups)] {
		if g.zone != 0 {
			n.add("In pipeline %s, the time of %s is a steady %s the gateway's. That looks like local time: set time.zone to the zone it is in, or set the clock to UTC.",
				g.pipeline, g.who(), direction(g.zone))
		} else {
			n.add("In pipeline %s, %s sent %s up to %v out of order, and the watermark allows %v. Set watermark.out_of_orderness: %v so that windows wait for them.",
				g.pipeline, g.who(), counted(g.stragglers, "reading"), g.most, g.allowedOutOfOrder, roundUp(g.most))
		}
	}
	switch g := f.wrongClock; {
	case g.devices == 0:
	case g.devices >= 3 && g.devices*10 >= f.clocks*9 && g.most-g.least <= 2*skewLimit:
		n.add("Nearly every device is %s the gateway, so the gateway's own clock is probably wrong. Only readings stamped on arrival suffer.",
			direction(g.most))
	case g.devices == 1:
		n.add("The clock of %s is %s the gateway's. Its readings are counted, at the times that it gives: set its clock.", g.who(), direction(g.most))
	default:
		n.add("The clocks of %s are wrong by up to %v. Their readings are counted, at the times that they give: set their clocks.",
			g.who(), max(g.most.abs(), g.least.abs()))
	}
	return n
}

// roundUp returns a setting that a person would write, and that is no less than s.
func roundUp(s Seconds) Seconds {
	for _, round := range []Seconds{1, 2, 5, 10, 15, 20, 30, 45, 60, 120, 300, 600, 900, 1800} {
		if s <= round {
			return round
		}
	}
	return Seconds(math.Ceil(float64(s)/3600) * 3600)
}
