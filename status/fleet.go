package status

import (
	"fmt"
	"math"
	"slices"
)

// fleet gathers what devices have in common, so that a thousand with one fault get one piece of advice.
type fleet struct {
	// Trouble that a pipeline's settings can mend.
	pipelines []*habits
	// Trouble that lies in the devices.
	clocks                      int
	silent, untimed, wrongClock group
	unsteadyClock, localClock   group // the second may want time.zone instead
	isOneDevice                 bool  // so nothing is known of the others
}

// habits is what one pipeline has noticed of its devices.
type habits struct {
	pipeline            string
	clocks              int
	zoned               group // off by the offset of some zone, with times that carry none
	straggling, tooLate group
	stragglers          uint64
}

// A group is the devices that have one kind of trouble.
type group struct {
	devices     int
	example     Device
	least, most Seconds // of whatever measures that trouble
}

func (g *group) add(d *Device, measure Seconds) {
	if g.devices == 0 {
		g.example.copyFrom(d)
		g.least, g.most = measure, measure
	}
	g.devices++
	g.least, g.most = min(g.least, measure), max(g.most, measure)
}

func (g *group) who() string {
	if g.devices == 1 {
		return fmt.Sprintf("%q", g.example.appendName(nil))
	}
	return fmt.Sprintf("%s (such as %q)", counted(g.devices, "device"), g.example.appendName(nil))
}

// advice is for this device alone.
func (d *Device) advice() []string {
	alone := fleet{isOneDevice: true}
	if !d.Derived {
		alone.add(d)
		alone.addWhole(d)
	}
	return alone.advice()
}

// add takes what one pipeline has heard of a device.
func (f *fleet) add(d *Device) {
	i := slices.IndexFunc(f.pipelines, func(h *habits) bool { return h.pipeline == d.Pipeline })
	if i < 0 {
		i, f.pipelines = len(f.pipelines), append(f.pipelines, &habits{pipeline: d.Pipeline})
	}
	h := f.pipelines[i]
	if d.straggles() {
		h.straggling.add(d, d.MaxDisorder)
		h.stragglers += d.Stragglers
	}
	if d.overruns() {
		h.tooLate.add(d, 0)
	}
	if d.HasClock && d.TimeFault == "" {
		h.clocks++
	}
	if zone, isZone := d.zoneError(); isZone && d.ZoneOffset != nil {
		h.zoned.add(d, zone)
	}
}

// addWhole takes each device once, however many pipelines hear it.
func (f *fleet) addWhole(d *Device) {
	t := d.ownTrouble()
	if d.HasClock {
		f.clocks++
	}
	if t&silent != 0 {
		f.silent.add(d, d.SilentFor)
	}
	_, isZone := d.zoneError()
	switch {
	case isZone && d.ZoneOffset != nil:
		f.localClock.add(d, d.ClockOffset)
	case t&untimed != 0:
		f.untimed.add(d, 0)
	case t&skewed == 0:
	case d.Steady:
		f.wrongClock.add(d, d.ClockOffset)
	default: // a backlog's times are old too, but its offset shrinks as it catches up
		f.unsteadyClock.add(d, d.ClockOffset)
	}
}

// zoneError returns the UTC offset that the error of a device's clock stays close to, if some place uses it.
func (d *Device) zoneError() (Seconds, bool) {
	if d.ownTrouble()&skewed == 0 || !d.Steady {
		return 0, false
	}
	hours := math.Round(float64(d.ClockOffset)/900) / 4
	inUse := hours == math.Trunc(hours) && hours >= -14 && hours <= 14 ||
		slices.Contains([]float64{2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75}, math.Abs(hours))
	zone := Seconds(hours * 3600)
	return zone, inUse && hours != 0 && (d.ClockOffset-zone).abs() <= skewLimit
}

func direction(offset Seconds) string {
	if offset < 0 {
		return fmt.Sprint(-offset, " behind")
	}
	return fmt.Sprint(offset, " ahead of")
}

func (f *fleet) advice() []string {
	n := notes{}
	n.aboutSilence(&f.silent)
	zoneMendsAll := true
	for _, h := range f.pipelines {
		if h.sharesZone() {
			n.aboutZone(h, f.isOneDevice)
		} else if h.zoned.devices > 0 {
			zoneMendsAll = false
		}
		n.aboutLateness(h)
	}
	if !zoneMendsAll {
		n.aboutClocks(&f.localClock, f.clocks)
	}
	if f.wrongClock.devices > 0 {
		n.aboutClocks(&f.wrongClock, f.clocks)
	}
	if g := &f.unsteadyClock; g.devices > 0 && f.isOneDevice {
		n.add("The latest time from %s was %s the gateway's. A backlog catches up by itself. If this stays, set its clock.", g.who(), direction(g.most))
	}
	if g := &f.untimed; g.devices > 0 {
		n.add("weir cannot use the time of %s: %s. Set its clock, or mend the time that it sends. Until then a delayed reading lands in the wrong window.",
			g.who(), g.example.TimeFault)
	}
	return n
}

func (n *notes) aboutSilence(g *group) {
	if g.devices == 0 {
		return
	}
	d := &g.example
	why := fmt.Sprintf("it usually reports every %v, and counts as silent after %v", d.Interval, d.patience())
	if d.Interval == 0 {
		why = fmt.Sprintf("weir does not know its rhythm yet, and counts it as silent after %v", d.patience())
	}
	subject := g.who() + " was"
	if g.devices > 1 {
		subject = fmt.Sprintf("%s are silent, such as %q. It was", counted(g.devices, "device"), d.appendName(nil))
	}
	n.add("%s last heard %v ago: %s. Check its power and its link to the broker, and look for it among the refusals. "+
		"A device that is gone for good leaves the list after state_ttl.", subject, d.SilentFor, why)
}

// sharesZone reports whether time.zone would mend the pipeline's clocks. It moves them all, so they must all be off alike.
func (h *habits) sharesZone() bool {
	g := &h.zoned
	return g.devices > 0 && g.devices*10 >= h.clocks*9 && g.least == g.most
}

func (n *notes) aboutZone(h *habits, isOneDevice bool) {
	g := &h.zoned
	fix := fmt.Sprintf("set time.zone to the zone of those clocks, which is now %s.", utcOffset(*g.example.ZoneOffset+g.most))
	if isOneDevice {
		fix = "if the pipeline's other devices do the same, " + fix + " Otherwise set this one's clock."
	}
	n.add("In pipeline %s, the time of %s is a steady %s the gateway's. That looks like local time: %s", h.pipeline, g.who(), direction(g.most), fix)
}

func utcOffset(offset Seconds) string {
	sign, minutes := "+", int(offset.abs())/60
	if offset < 0 {
		sign = "-"
	}
	return fmt.Sprintf("UTC%s%02d:%02d", sign, minutes/60, minutes%60)
}

func (n *notes) aboutLateness(h *habits) {
	if g := &h.straggling; g.devices > 0 {
		n.add("In pipeline %s, %s sent %s up to %v out of order, and the watermark allows %v. Set watermark.out_of_orderness: %v so that windows wait for them.",
			h.pipeline, g.who(), counted(h.stragglers, "reading"), g.most, g.example.OutOfOrderness, roundUp(g.most))
	}
	if g := &h.tooLate; g.devices > 0 {
		n.add("In pipeline %s, %s sent readings past allowed_lateness. Remove that setting, and every reading counts.", h.pipeline, g.who())
	}
}

func (n *notes) aboutClocks(g *group, clocks int) {
	zone, isZone := g.example.zoneError()
	isNearlyAll := g.devices >= 3 && g.devices*10 >= clocks*9 && g.most-g.least <= 2*skewLimit
	switch {
	case isNearlyAll && isZone:
		n.add("Nearly every device is %s the gateway. They probably send local time as if it were UTC, which no setting of weir's undoes: set their clocks to UTC. "+
			"If they are right, set the gateway's clock.", direction(zone))
	case isNearlyAll:
		n.add("Nearly every device is %s the gateway, so the gateway's own clock is probably wrong: set it. Only readings stamped on arrival suffer.",
			direction(g.most))
	case g.devices == 1 && isZone:
		n.add("The clock of %s is a steady %s the gateway's, as if it were in another zone. Its readings are counted, at the times that it gives: set its clock.",
			g.who(), direction(zone))
	case g.devices == 1:
		n.add("The clock of %s is %s the gateway's. Its readings are counted, at the times that it gives: set its clock.", g.who(), direction(g.most))
	default:
		n.add("The clocks of %s are wrong by up to %v. Their readings are counted, at the times that they give: set their clocks.",
			g.who(), max(g.most.abs(), g.least.abs()))
	}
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
