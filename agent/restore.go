package agent

import (
	"slices"

	"weir/configs"
	"weir/snapshots"
)

// finishRestore makes an imported state safe, if the gateway may have run on since its savepoint.
//
// The upstreams may then have later versions of all that the state knows: of its waiting results, and of its open
// windows. So those windows are emitted as they stand, and held back with the waiting results. What comes
// afterwards goes to points of its own, and to a hub as a new origin. It all reaches the journal in one record.
func (a *Agent) finishRestore() error {
	outbox, whole := a.Store.Outbox(), a.settings
	if !outbox.Restored() {
		return nil
	}
	defer outbox.EndRestore()
	if a.catchesUp() {
		a.Log.Warn("restored a savepoint; Kafka's records since then are read again, and bring the results up to date")
		return nil
	}
	if err := a.adopt(whole.withoutEndingWindows(), false); err != nil {
		return err
	}
	held := outbox.HoldAll()
	a.distrust()
	a.Log.Warn("restored a savepoint; its results are held, as the upstreams may have later ones: see `weir outbox`", "results", held)
	return a.adopt(whole, false)
}

// catchesUp reports that the source gives again all that came after the savepoint, and that each upstream takes a
// repeat in place of the first. Results must then stay on their points, or those readings would count twice.
func (a *Agent) catchesUp() bool {
	adds := func(u snapshots.Upstream) bool { return u.Writes == snapshots.Parts || u.Writes == snapshots.Merges }
	return a.config.Kafka != nil && !slices.ContainsFunc(a.settings.Queues, adds)
}

// withoutEndingWindows leaves only the pipelines that have a running total or no window.
func (s settings) withoutEndingWindows() settings {
	all, needs := s.Pipelines, s.Needs
	s.Pipelines, s.Needs = nil, nil
	for i, p := range all {
		purges := p.Trigger != nil && p.Trigger.Purge
		runningTotal := p.Window.Type == configs.Global && !purges
		if p.From == "" && (runningTotal || p.Window.Type == configs.NoWindow) {
			s.Pipelines, s.Needs = append(s.Pipelines, p), append(s.Needs, needs[i])
		}
	}
	return s
}
