package agent

import (
	"slices"

	"weir/configs"
	"weir/pipeline"
	"weir/stream"
)

// recordingEnd keeps back the windows that hold fills after the last reading so far. Only a later
// reading shows that the recording went on through them. Without one they would be invented.
type recordingEnd struct {
	last     stream.Time
	filled   map[string]bool // the pipelines whose windows hold can fill
	waiting  []*stream.Result
	earliest stream.Time // of their starts
	finished bool
}

func newRecordingEnd(pipelines map[string]*configs.Pipeline) recordingEnd {
	end := recordingEnd{last: -stream.Forever, filled: map[string]bool{}}
	for name, p := range pipelines {
		end.filled[name] = rootOf(p, pipelines).Hold > 0
	}
	return end
}

// screen sees each reading before its pipelines do.
func (t *Trial) screen(p *pipeline.PipelineSpec, r *stream.Reading) error {
	err := t.date(p, r)
	if err == nil {
		t.end.last = max(t.end.last, r.Time)
	}
	return err
}

// emit is where the graph's results come.
func (t *Trial) emit(r *stream.Result) {
	end := &t.end
	if end.earliest <= end.last {
		t.releaseFilled()
	}
	if r.Shape == stream.Bounded && r.Start > end.last && end.filled[r.Pipeline] {
		end.waiting, end.earliest = append(end.waiting, r.Clone()), min(end.earliest, r.Start)
	} else {
		t.show(r)
	}
}

func (t *Trial) releaseFilled() {
	t.end.earliest = stream.EndOfTime
	t.end.waiting = slices.DeleteFunc(t.end.waiting, func(r *stream.Result) bool {
		reached := r.Start <= t.end.last
		if reached {
			t.show(r)
		} else {
			t.end.earliest = min(t.end.earliest, r.Start)
		}
		return reached
	})
}

func (t *Trial) show(r *stream.Result) {
	if t.coverage != nil && !t.end.finished {
		t.coverage[r.Pipeline].noteResult(r)
	}
	if t.err == nil && t.watch.Result != nil {
		t.err = t.watch.Result(r)
	}
}

// finish closes the windows.
func (t *Trial) finish() {
	t.releaseFilled()
	t.end.finished = true
	t.graph.Finish()
}

// uncount takes the results that were never shown out of a summary.
func (end *recordingEnd) uncount(s *Summary) {
	for _, r := range end.waiting {
		i := slices.IndexFunc(s.Pipelines, func(p pipeline.Stats) bool { return p.Name == r.Pipeline })
		s.Pipelines[i].Firings[r.Pane]--
	}
}
