package pipeline

import (
	"slices"

	"weir/stream"
)

// agenda knows when the first of all pipelines next has work. It asks only those that have been stepped since it last did.
type agenda struct {
	dues    []stream.Running // by pipeline
	first   stream.Running   // the least of those
	stepped []*pipeline
}

// appointment is a pipeline's place in the agenda.
type appointment struct {
	index   int
	stepped bool
}

func newAgenda(pipelines []*pipeline) agenda {
	a := agenda{dues: slices.Repeat([]stream.Running{stream.Never}, len(pipelines)), first: stream.Never}
	for i, p := range pipelines {
		p.appointment = appointment{index: i}
		a.noteStep(p)
	}
	return a
}

// noteStep says that a pipeline's timers may have moved.
func (a *agenda) noteStep(p *pipeline) {
	if !p.appointment.stepped {
		p.appointment.stepped = true
		a.stepped = append(a.stepped, p)
	}
}

func (a *agenda) nextDue() stream.Running {
	firstMovedOn := false
	for _, p := range a.stepped {
		before, due := a.dues[p.appointment.index], p.nextDue()
		firstMovedOn = firstMovedOn || before == a.first && due > before
		a.dues[p.appointment.index], a.first, p.appointment.stepped = due, min(a.first, due), false
	}
	a.stepped = a.stepped[:0]
	if firstMovedOn {
		a.first = slices.Min(a.dues)
	}
	return a.first
}
