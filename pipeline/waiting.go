package pipeline

import (
	"weir/state/wire"
	"weir/stream"
)

// A step is bounded. One message may have a year of readings, each of which closes thousands of windows. Once a step
// has emitted its share, further readings wait in their devices' records, and timers take them up a step at a time.
// Meanwhile results reach the disk, and other devices go on.
const (
	// workPerStep is what one step may emit. A result counts for its fields and resultWork.
	workPerStep, resultWork = 128 << 10, 8
	// maxWaiting is how many bytes of readings may wait before the graph asks for no more messages.
	maxWaiting = 8 << 20
)

// busy reports that the step has emitted its share. A journal of format 1 has no steps to take the rest up.
func (p *pipeline) busy() bool { return p.graph.work > workPerStep && !p.OfFormat1 }

// Backlogged reports that so many readings wait for later steps that no more messages should be taken for now.
func (g *Graph) Backlogged() bool {
	if g.waiting <= maxWaiting {
		return false
	}
	due, pending := g.NextDue()
	return pending && due <= g.now.Running // if nothing is due, the readings were in a record that was damaged
}

// waitingReadings is a device's readings that have passed the first stages, oldest first. It is empty nearly always.
type waitingReadings []byte

func (w *waitingReadings) push(r *stream.Reading) (size int) {
	var c wire.Codec
	codeReading(&c, r)
	before := len(*w)
	*w = wire.AppendBlob(*w, c.Bytes())
	return len(*w) - before
}

// pop reads the oldest into r, but for its device.
func (w *waitingReadings) pop(r *stream.Reading) (size int) {
	var c wire.Codec
	c.Read(*w)
	reading, before := c.Blob(nil), len(*w)
	*w = c.Bytes()
	if len(*w) == 0 {
		*w = nil
	}
	c.Read(reading)
	codeReading(&c, r)
	return before - len(*w)
}

func codeReading(c *wire.Codec, r *stream.Reading) {
	c.Flags(&r.OnArrival, &r.Historical, &r.Gone)
	c.Time(&r.Time)
	for i := range wire.List(c, &r.Fields) {
		c.String(&r.Fields[i].Name)
		c.Value(&r.Fields[i].Value)
	}
}

// finishWaiting steps every reading that waits, however much that emits, as its devices are about to be forgotten.
func (p *pipeline) finishWaiting() {
	for p.nextDue() <= p.graph.now.Running && p.graph.table.Err() == nil {
		p.graph.work = 0
		p.advance()
	}
}

// postpone leaves a reading, or an end of values, for a later step.
func (p *pipeline) postpone(d held, r *stream.Reading) {
	p.graph.waiting += d.waiting.push(r)
	d.due.Running = min(d.due.Running, p.graph.now.Running)
	p.devices.release(d)
}

// resume steps as many of a device's waiting readings as this step has room for.
func (p *pipeline) resume(d held) {
	r := stream.Reading{Device: stream.Labels(d.name)}
	for len(d.waiting) > 0 && !p.busy() {
		p.graph.waiting = max(p.graph.waiting-d.waiting.pop(&r), 0) // the count starts at 0 in each process
		if r.Gone || onlyEnds(&r) {
			p.end(d, &r)
			continue
		}
		p.progress.stats.Intake.Readings++
		if err := p.step(d, &r); err != nil {
			p.countRefusal(err)
			p.graph.refuseLater(p, d.name, err)
		}
	}
	if len(d.waiting) > 0 {
		d.due.Running = p.graph.now.Running
	}
}
