package agent

import (
	"context"
	"time"

	"weir/status"
	"weir/stream"
)

// History implements status.Source. Like a pass over the devices, it works a slice of time at once.
func (m *monitor) History(ctx context.Context, q status.HistoryQuery, visit func(*stream.Result) bool) error {
	for paused := true; paused; time.Sleep(passPause) {
		err := m.ask(ctx, func() {
			began := m.running()
			paused = false
			m.graph.History(m.pipelineNamed(q.Pipeline), string(q.ID), q.From, stream.Forever, func(r *stream.Result) bool {
				if !visit(r) {
					return false
				}
				q.From, paused = r.Point+1, m.running()-began >= passSlice
				return !paused
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
