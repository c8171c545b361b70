package agent

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"weir/quarantine"
	"weir/snapshots"
	"weir/source"
)

// probation is how long weir must run before a death that has set no message aside is forgotten.
const probation = 10 * time.Minute

// live is the place of a message that comes from the source, and not from the journal.
const live = 0

// swelling is by how much no sound message, or batch of them, grows the heap.
func (s *settings) swelling() int64 {
	return max(64<<20, int64(s.MemoryLimit), 64*int64(s.Limits.MessageSize))
}

// step gives a message to the graph, and reports whether that may have changed any state.
// For a message that has ended the process twice it returns why it is set aside instead.
func (a *Agent) step(m *source.Message, place uint64) (stepped bool, setAside error) {
	panicking := true
	defer func() {
		if panicking {
			a.guard.Panicked(quarantine.Identify(m, place))
		}
	}()
	if a.guard.Careful() {
		stepped, setAside = a.stepCarefully(m, place)
	} else {
		stepped = a.graph.Handle(m)
	}
	panicking = false
	return stepped, setAside
}

func (a *Agent) stepCarefully(m *source.Message, place uint64) (stepped bool, setAside error) {
	cause, isFatal := a.guard.Try(quarantine.Identify(m, place), func() { stepped = a.graph.Handle(m) })
	if !isFatal {
		return stepped, nil
	}
	file, err := a.guard.Keep(m, a.graph.Now().Wall.UTC())
	kept := "is set aside in the state directory as " + file
	if err != nil {
		kept = fmt.Sprintf("is left out, and cannot be kept (%v)", err)
	}
	setAside = fmt.Errorf("it has ended weir twice, by %s, and %s; please report this as a bug", cause, kept)
	a.Log.Error("set a message aside", "topic", string(m.Topic), "reason", setAside)
	return false, setAside
}

// stepLive is step for a message from the source. One that is set aside is acknowledged, and never journaled.
func (a *Agent) stepLive(m *source.Message) (stepped bool) {
	stepped, setAside := a.step(m, live)
	if setAside != nil {
		a.graph.Refuse(m, setAside)
	}
	return stepped
}

// skippedMessage is one that the journal has, and that recovery has set aside.
type skippedMessage struct {
	source.Message
	reason error
}

// stepAgain is step for a message from the journal.
func (r *recovery) stepAgain(m *source.Message) {
	r.stepped++
	place := uint64(r.graph.Now().Running)<<20 + r.stepped
	if _, setAside := r.step(m, place); setAside != nil {
		own := source.Message{Topic: bytes.Clone(m.Topic), Payload: bytes.Clone(m.Payload), Size: m.Size}
		r.skipped = append(r.skipped, skippedMessage{own, setAside})
	}
}

// misnumbers reports that a hub may have had more messages than the journal has now made again,
// and would take the next ones for repeats. Other upstreams just get the windows without what was skipped.
func (r *recovery) misnumbers() bool {
	toHub := func(u snapshots.Upstream) bool { return u.Writes == snapshots.Merges }
	return len(r.skipped) > 0 && slices.ContainsFunc(r.settings.Queues, toHub)
}

// refuseSkipped shows what recovery has set aside among this process's refusals.
func (r *recovery) refuseSkipped() {
	for i := range r.skipped {
		r.graph.Refuse(&r.skipped[i].Message, r.skipped[i].reason)
	}
}

func (a *Agent) endProbation() {
	if a.guard.Careful() && a.running()-a.opened >= probation {
		a.guard.Acquit()
	}
}
