package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"weir/configs"
	"weir/internal/recording"
	"weir/payload"
	"weir/pipeline"
	"weir/source"
	"weir/stream"
)

var errUndated = errors.New("a reading has no time of its own and the recording has no arrival times, so it is not sent; " +
	"set time.field, or record with mosquitto_sub -F %j")

// Trial runs messages through a config's pipelines and touches no state.
type Trial struct {
	// OnlyDated refuses a reading whose time nothing tells. Otherwise it is stamped with the trial's start.
	OnlyDated bool

	opened     stream.Time
	undated    uint64
	timeCell   string
	unmatched  string
	firstSkips map[firstSkip]int
	configs    map[string]*configs.Pipeline
	graph      *pipeline.Graph
	now        stream.Now
	began      stream.Time // the first known arrival time
	line       int
	unreadable uint64
	message    source.Message
	watch      Watch
	spill      spill
	end        recordingEnd
	coverage   map[string]*coverage // by pipeline; nil unless it is followed
	err        error
}

type firstSkip struct{ pipeline, name, reason string }

// Watch is told what a Trial finds. Any field may be nil.
type Watch struct {
	// Result may end the trial by returning an error.
	Result func(*stream.Result) error
	// Problem is told of each line or message that could not be used; line is 0 for a live message.
	Problem func(line int, topic string, reason error)
	Reading func(p *configs.Pipeline, r *stream.Reading)
}

// NewTrial returns a trial of cfg. Its points carry the tags that the agent's would.
func NewTrial(cfg *configs.Config, watch Watch) (*Trial, error) {
	t := &Trial{watch: watch, opened: stream.Time(time.Now().UnixNano()), firstSkips: map[firstSkip]int{}, configs: map[string]*configs.Pipeline{}}
	for i := range cfg.Pipelines {
		t.configs[cfg.Pipelines[i].Name] = &cfg.Pipelines[i]
	}
	t.end = newRecordingEnd(t.configs)
	id, found := storedIdentity(cfg.StateDir)
	if !found {
		id.Host, _ = os.Hostname()
	}
	s := settingsOf(cfg, id, "replay "+id.Host+" "+time.Now().Format(time.RFC3339Nano))
	s.MemoryLimit = 0 // only history goes to disk
	spec, err := s.graph()
	if err != nil {
		return nil, err
	}
	t.graph, err = pipeline.Open(spec, &t.spill, t.emit)
	if err != nil {
		return nil, err
	}
	t.graph.Hooks = pipeline.Hooks{Refused: func(r pipeline.Refusal) { t.problem(r.Topic, r.Reason) }, Screen: t.screen}
	if watch.Reading != nil {
		t.graph.Hooks.Passed = func(p *pipeline.PipelineSpec, r *stream.Reading) { watch.Reading(t.configs[p.Name], r) }
	}
	t.graph.OnFirstSkip(func(pipeline string, s payload.Skip) { t.firstSkips[firstSkip{pipeline, s.Name, s.Reason}] = t.line })
	return t, nil
}

// date dates the readings that came before any known arrival time. The decoder is told 0 for
// those, since the present would mislead it about an old recording's change of summer time.
func (t *Trial) date(p *pipeline.PipelineSpec, r *stream.Reading) error {
	if !r.OnArrival || t.now.Wall != 0 {
		return nil
	}
	if t.timeCell != "" && t.configs[p.Name].Time.Field != "" {
		return fmt.Errorf("%.40q is not a time from 2001 to 2199 that weir can read; set time.layout or time.unit, "+
			"or have the spreadsheet show the column as dates", t.timeCell)
	}
	t.undated++
	if t.OnlyDated {
		return errUndated
	}
	r.Time += t.opened
	return nil
}

// Undated counts the readings that had neither a time of their own nor an arrival time.
func (t *Trial) Undated() uint64 { return t.undated }

// FirstLine returns the line on which a pipeline first made a skip, or 0 for a live message.
func (t *Trial) FirstLine(pipeline string, s payload.Skip) int {
	return t.firstSkips[firstSkip{pipeline, s.Name, s.Reason}]
}

// FirstUnmatched returns the first topic that was no pipeline's.
func (t *Trial) FirstUnmatched() string { return t.unmatched }

func (t *Trial) problem(topic string, reason error) {
	if t.watch.Problem != nil {
		t.watch.Problem(t.line, topic, reason)
	}
}

// Add takes one message. Running time follows the arrival times, and stands still where there are none.
func (t *Trial) Add(m *recording.Message) error {
	if arrival := stream.Time(m.Arrival); arrival != 0 && arrival != t.now.Wall {
		if t.began == 0 {
			t.began = arrival
			t.graph.SetNow(stream.Now{Wall: arrival})
			t.graph.ExpectDevices()
		}
		t.now = stream.Now{Running: max(t.now.Running, stream.Running(arrival.Sub(t.began))), Wall: arrival}
		t.catchUp()
		t.graph.Advance(t.now)
	}
	t.line, t.timeCell = m.Line, m.TimeCell
	t.message.Topic, t.message.Payload, t.message.Size, t.message.Retained = m.Topic, m.Payload, len(m.Payload), m.Retained
	t.graph.SetNow(t.now)
	t.graph.HandleRow(&t.message, m.Row)
	if t.graph.Ledger().Unmatched == 1 && t.unmatched == "" {
		t.unmatched = pipeline.Excerpt(m.Topic)
	}
	t.catchUp()
	if t.err != nil {
		return t.err
	}
	return t.graph.Err()
}

// catchUp fires each timer at its own time, as a running agent would between two messages.
func (t *Trial) catchUp() {
	for t.err == nil {
		if t.graph.UnsavedHistory() > maxHistoryInMemory {
			t.err = t.spill.save(t.graph)
		}
		due, pending := t.graph.NextDue()
		if !pending || due > t.now.Running {
			return
		}
		t.graph.Advance(stream.Now{Running: due, Wall: t.now.Wall})
	}
}

// Replay adds every message of a recording, and then closes the windows.
func (t *Trial) Replay(r *recording.Reader) error {
	defer t.spill.remove()
	for {
		m, err := r.Next()
		if err == nil {
			if err := t.Add(m); err != nil {
				return err
			}
			continue
		}
		if errors.Is(err, io.EOF) {
			t.finish()
			return t.err
		}
		bad, skippable := errors.AsType[*recording.LineError](err)
		if !skippable {
			return err
		}
		t.line = 0 // the error names its own
		t.unreadable++
		t.problem("", bad)
	}
}

// Summary returns the counts so far.
func (t *Trial) Summary() Summary {
	s := summarize(t.graph)
	s.Unreadable = t.unreadable
	t.end.uncount(&s)
	return s
}
