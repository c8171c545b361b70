package agent

import (
	"maps"
	"slices"

	"weir/configs"
	"weir/pipeline"
	"weir/snapshots"
	"weir/stream"
	"weir/windows"
)

// audiences says since when each upstream that adds up a window's revisions has been getting them, so that
// one which an edit brings in gets the whole window first. Each such edit begins a new audience, numbered from 1.
// A window notes the audience of its last result, and whoever has joined since is a newcomer to it.
type audiences struct {
	Latest uint32 `json:"latest"`
	// Joined is by queue, and then by pipeline ID or everyPipeline. An upstream that has always been there is not in it.
	Joined map[string]map[string]uint32 `json:"joined"`
}

const everyPipeline = ""

func addsUp(u *snapshots.Upstream) bool {
	return u.Writes == snapshots.Parts || u.Writes == snapshots.Merges
}

// admitNewcomers gives the next settings their audiences. edits begins with one for each of their queues.
func (s *settings) admitNewcomers(next *settings, edits []snapshots.QueueEdit) {
	now := audiences{Latest: s.Audiences.Latest}
	for _, edit := range edits {
		if edit.To == nil || !addsUp(edit.To) {
			continue
		}
		joined := map[string]uint32{}
		maps.Copy(joined, s.Audiences.Joined[edit.To.ID])
		for _, id := range s.newTo(edit) {
			now.Latest = s.Audiences.Latest + 1
			joined[id] = now.Latest
		}
		if len(joined) == 0 {
			continue
		}
		if now.Joined == nil {
			now.Joined = map[string]map[string]uint32{}
		}
		now.Joined[edit.To.ID] = joined
	}
	next.Audiences = now
}

// announce tells the windows whose revisions are added up which audience they now have.
func (a *audiences) announce(spec pipeline.Spec) {
	for i := range spec.Pipelines {
		p := &spec.Pipelines[i]
		for _, op := range p.Operators {
			if w, isWindow := op.(*windows.Spec); isWindow && (w.Output.Increments || p.ToHub) {
				w.Output.Audience = a.Latest
			}
		}
	}
}

// newTo lists the pipelines whose earlier results an upstream has not had in the form that it now takes.
func (s *settings) newTo(edit snapshots.QueueEdit) (pipelines []string) {
	from, to := edit.From, edit.To
	if from == nil || from.Kind != "" && !from.LeavesPartsFor(to) {
		return []string{everyPipeline}
	}
	for i := range s.Pipelines {
		p, needs := &s.Pipelines[i], s.Needs[i]
		id := s.ID(p.Name)
		had := slices.Contains(from.Pipelines, id)
		if from.Kind == "" { // format 1 stored only what each pipeline's upstreams needed between them
			had = p.SendsTo(from.Name) && (to.Writes == snapshots.Parts && needs.Increments || to.Writes == snapshots.Merges && needs.Accumulators)
		}
		if !had && slices.Contains(to.Pipelines, id) {
			pipelines = append(pipelines, id)
		}
	}
	return pipelines
}

// flushBeforeIncrements brings up to date the results of the pipelines that are about to begin making increments.
// They have not kept apart the readings since each window's last result, so no increment could have those.
func (a *Agent) flushBeforeIncrements(next *settings) {
	if next.Queues == nil { // a journal of format 1 must give the results that it gave then
		return
	}
	for i := range a.settings.Pipelines {
		name := a.settings.Pipelines[i].Name
		at := slices.IndexFunc(next.Pipelines, func(p configs.Pipeline) bool { return next.ID(p.Name) == a.settings.ID(name) })
		if at >= 0 && next.Needs[at].Increments && !a.settings.Needs[i].Increments {
			a.graph.Flush(i)
		}
	}
}

// address passes a result on. If it revises one that some of its upstreams never had, those get a copy of their own.
func (s *settings) address(r *stream.Result, send func(*stream.Result)) {
	revises := r.Revision > 0 && !r.Superseded
	if !revises || r.Audience >= s.Audiences.Latest {
		send(r)
		return
	}
	var others, newcomers []string
	for i := range s.Queues {
		q := &s.Queues[i]
		joined := s.Audiences.Joined[q.ID]
		switch {
		case r.Upstreams != nil && !slices.Contains(r.Upstreams, q.Name):
		case r.Audience < max(joined[everyPipeline], joined[s.ID(r.Pipeline)]):
			newcomers = append(newcomers, q.Name)
		default:
			others = append(others, q.Name)
		}
	}
	copied := *r
	if others != nil {
		copied.Upstreams = others
		send(&copied)
	}
	if newcomers != nil {
		copied.Upstreams, copied.Unfamiliar, copied.Accumulators = newcomers, true, r.AllAccumulators
		send(&copied)
	}
}
