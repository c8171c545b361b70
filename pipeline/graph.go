package pipeline

import (
	"cmp"
	"math"
	"slices"

	"weir/history"
	"weir/operator"
	"weir/state"
	"weir/stream"
)

// maxUnsavedHistory is how many bytes of history may wait in memory for a checkpoint.
const maxUnsavedHistory = 4 << 20

// Graph holds every pipeline, with its devices and keys.
type Graph struct {
	*common
	router
	pipelines []*pipeline
	saved     savedGraph
}

// common is what all of a graph's pipelines use.
type common struct {
	spec    Spec
	table   *state.Table
	history *history.Store
	emit    func(*stream.Result)
	hooks   *Hooks
	agenda  agenda
	now     stream.Now
	damaged int
	work    int // emitted since the step began
	waiting int // bytes of readings that wait for a later step
	// refuseLater reports a reading that was refused after it had waited.
	refuseLater func(p *pipeline, device string, reason error)
	listening   listeningClock
	graphState
}

// Open starts from the last checkpoint, for which spec was in force. A nil Reader means no state and no eviction.
func Open(spec Spec, stored state.Reader, emit func(*stream.Result)) (*Graph, error) {
	g := &Graph{common: &common{emit: emit, history: history.NewStore(stored)}}
	g.hooks, g.refuseLater = &g.Hooks, g.refuseWaiting
	g.listening.running = &g.now.Running
	g.table = state.NewTable(stored, spec.MemoryLimit, g.noteDamage)
	progresses, err := g.restore(stored, spec)
	if err != nil {
		return nil, err
	}
	inputs, err := newInputs(spec)
	if err != nil {
		return nil, err
	}
	g.adopt(spec, inputs, g.compile(spec, progresses))
	return g, cmp.Or(g.restoreDecoders(stored), g.listening.restore(stored), g.Err())
}

// Reconfigure moves to another spec. An operator whose fingerprint is unchanged keeps its keys;
// the others emit what they hold first, with the old tags. After an error the old spec is still in force.
func (g *Graph) Reconfigure(spec Spec) error {
	inputs, err := newInputs(spec)
	if err != nil {
		return err
	}
	next := g.compile(spec, g.progresses())
	for _, old := range g.pipelines {
		heir := withID(next, old.ID)
		old.letAllGo(heir)
		if heir == nil || heir.devices.space != old.devices.space {
			old.finishWaiting()
		} else {
			old.renameDevices(heir)
		}
		old.handOver(heir, operator.Edited)
	}
	g.changeTenants(next)
	g.legacy.keepOnly(next)
	inheritDecoders(inputs, g.inputs)
	g.adopt(spec, inputs, next)
	for _, p := range next {
		p.expectKnownDevices()
	}
	return g.Err()
}

// Finish ends a recording: it closes every time window, previews the others, and forgets all keys.
func (g *Graph) Finish() {
	for _, p := range g.pipelines {
		p.letAllGo(nil)
		p.finishWaiting()
		p.handOver(nil, operator.Finished)
	}
	var blank []*progress
	for _, p := range g.pipelines {
		blank = append(blank, p.progress.emptied())
	}
	g.adopt(g.spec, g.inputs, g.compile(g.spec, blank))
}

// compile builds the pipelines, each on what earlier state of its ID it can read. It touches no key.
func (g *Graph) compile(spec Spec, earlier []*progress) []*pipeline {
	spec.TTL = cmp.Or(spec.TTL, math.MaxInt64)
	pipelines := make([]*pipeline, len(spec.Pipelines))
	for i := range spec.Pipelines {
		s := &spec.Pipelines[i]
		before := new(progress)
		if j := slices.IndexFunc(earlier, func(p *progress) bool { return p.id == s.ID }); j >= 0 {
			before = earlier[j]
		}
		pipelines[i] = newPipeline(g.common, s, spec.TTL, g.succeed(before, s))
		if below := withID(pipelines[:i], s.From); below != nil {
			below.out.above = append(below.out.above, pipelines[i])
		}
	}
	return pipelines
}

func (g *Graph) adopt(spec Spec, inputs []*input, pipelines []*pipeline) {
	for _, p := range pipelines {
		for _, s := range p.stores {
			s.space.SetPacker(s)
		}
	}
	g.spec, g.pipelines, g.agenda = spec, pipelines, newAgenda(pipelines)
	g.shareHistory()
	g.connect(g.common, inputs, pipelines)
	g.table.SetLimit(spec.MemoryLimit)
}

// shareHistory gives each operator, and each tracker of series, the same share. Observers get a sliver.
func (g *Graph) shareHistory() {
	var logs, slivers []*history.Log
	for _, p := range g.pipelines {
		own := p.progress.logs()
		for _, log := range own {
			log.Attach(g.history, 0)
		}
		p.recorder.Attach(p.progress.samples)
		if p.Series != nil {
			p.Series.History = p.progress.samples
		} else if p.Carry == nil {
			own = slices.DeleteFunc(own, func(log *history.Log) bool { return log == p.progress.samples })
		}
		for _, b := range p.operators {
			if b.observer != nil {
				own = slices.DeleteFunc(own, func(log *history.Log) bool { return log == &b.progress.history })
				slivers = append(slivers, &b.progress.history)
			}
		}
		if !p.NoHistory {
			logs = append(logs, own...)
		}
	}
	rest := g.spec.MaxHistory
	for _, log := range slivers {
		share := g.spec.MaxHistory / int64(observerShare*len(logs)+len(slivers))
		log.Attach(g.history, share)
		rest -= share
	}
	for _, log := range logs {
		log.Attach(g.history, rest/int64(len(logs)))
	}
}

// Now is the time of the latest step.
func (g *Graph) Now() stream.Now { return g.now }

// SetNow starts a step: it sets the time for the messages that follow, and fires nothing.
func (g *Graph) SetNow(now stream.Now) {
	g.now = stream.Now{Running: max(g.now.Running, now.Running), Wall: now.Wall}
	g.work = 0
	g.table.SetNow(g.now.Running.Duration())
}

// Advance sets the time, and fires what is due. If very many keys are due it leaves some, and NextDue says so.
func (g *Graph) Advance(now stream.Now) {
	g.SetNow(now)
	if g.agenda.nextDue() > g.now.Running {
		return
	}
	for _, p := range g.pipelines {
		if p.nextDue() <= g.now.Running {
			p.advance()
		}
	}
	g.work = 0 // so that timers with much to do keep no message waiting
}

// NextDue is the running time at which Advance next has work. It may be early, never late.
func (g *Graph) NextDue() (stream.Running, bool) {
	next := g.agenda.nextDue()
	return max(next, g.now.Running), next != stream.Never && g.Err() == nil
}

// Add gives a decoded reading to one pipeline. An error is a refusal past a limit, and then no window has changed.
func (g *Graph) Add(pipeline int, r *stream.Reading) error {
	return g.pipelines[pipeline].take(r, nil)
}

// Distrust says that state was lost: from here on no result lands on a point that might have been written.
func (g *Graph) Distrust(salt uint64) { g.distrust(salt) }

func (c *common) distrust(salt uint64) {
	c.points.Distrust(salt)
	c.history.Distrust(c.points.Era)
}

func (c *common) noteDamage(record []byte) {
	c.damaged++
	c.distrust(uint64(digest(string(record))) + uint64(c.now.Running))
}

// Pressed reports that changed keys fill the memory limit, or would make Save slow: checkpoint soon.
func (g *Graph) Pressed() bool { return g.table.Pressed() || g.history.Unsaved() > maxUnsavedHistory }

// Err is the first failure to read the store. The Graph must then be abandoned, unsaved.
func (g *Graph) Err() error {
	if err := g.table.Err(); err != nil {
		return err
	}
	return g.history.Err()
}

// Damaged counts the records that would not decode. Each was dropped, with a Distrust.
func (g *Graph) Damaged() int { return g.damaged }

// Resident estimates the bytes of memory that keys hold.
func (g *Graph) Resident() int64 { return g.table.Resident() }

// Tags returns those on every result.
func (g *Graph) Tags() []stream.Label { return g.spec.Tags }
