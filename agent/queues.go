package agent

import (
	"fmt"
	"slices"

	"weir/configs"
	"weir/snapshots"
)

// identifyQueues gives each upstream the ID of the queue that it goes on with, or a new one.
// The IDs are journaled with the settings, so recovery need not decide again.
func (a *Agent) identifyQueues(edits []snapshots.QueueEdit) (queues []snapshots.Upstream) {
	for _, edit := range edits {
		switch {
		case edit.To == nil && edit.Results > 0:
			a.Log.Warn("an upstream was removed, and its results are kept until `weir outbox` moves or drops them",
				"upstream", edit.From.Name, "results", edit.Results)
		case edit.To == nil:
		case edit.From == nil:
			edit.To.ID = fmt.Sprintf("%s#%08x", edit.To.Name, uint32(a.Random()))
		case edit.Results > 0 && edit.From.Name != edit.To.Name:
			a.Log.Info("the waiting results follow an upstream that was replaced", "was", edit.From.Name, "upstream", edit.To.Name, "results", edit.Results)
		}
		if edit.To != nil {
			queues = append(queues, *edit.To)
		}
	}
	return queues
}

// assignQueues moves the outbox from the settings in force to the next.
func (a *Agent) assignQueues(next *settings) {
	outbox := a.Store.Outbox()
	if next.Queues == nil {
		outbox.SetUpstreams(next.Upstreams)
		return
	}
	// Format 1 did not store what its upstreams were. If none needed increments, the waiting results have none.
	hadIncrements := slices.ContainsFunc(a.settings.Needs, func(n configs.Needs) bool { return n.Increments })
	if a.settings.Queues == nil && !hadIncrements {
		var earlier []snapshots.Upstream
		for _, name := range a.settings.Upstreams {
			earlier = append(earlier, snapshots.Upstream{ID: name, Name: name, Writes: snapshots.Messages})
		}
		outbox.Assign(earlier)
	}
	outbox.Assign(next.Queues)
}
