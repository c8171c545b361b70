package pipeline

import (
	"maps"

	"weir/state/wire"
	"weir/stream"
)

// legacy is what edits have left behind them, and what the next must know.
type legacy struct {
	pipelines map[string]*pipelineLegacy // by ID
	vacancies vacancies
}

type pipelineLegacy struct {
	tenancy tenancy
	// retimedBefore is just after the last edit of how its times are read, or 0.
	retimedBefore stream.Running
	// kin is the sets of device labels, by their places, under which meters from before an edit wait for their devices.
	kin [][]int
}

func (l *legacy) of(id string) *pipelineLegacy { return wire.Entry(&l.pipelines, id) }

// keepOnly forgets the pipelines that are gone.
func (l *legacy) keepOnly(pipelines []*pipeline) {
	maps.DeleteFunc(l.pipelines, func(id string, _ *pipelineLegacy) bool { return withID(pipelines, id) == nil })
}

func (l *legacy) code(c *wire.Codec) {
	l.vacancies.code(c)
	wire.Map(c, &l.pipelines, func(p *pipelineLegacy) {
		p.tenancy.code(c)
		c.Running(&p.retimedBefore)
		for i := range wire.List(c, &p.kin) {
			for k := range wire.List(c, &p.kin[i]) {
				wire.Small(c, &p.kin[i][k])
			}
		}
	})
}
