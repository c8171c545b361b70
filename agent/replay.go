package agent

import (
	"errors"
	"io"
	"os"
	"time"

	"weir/configs"
	"weir/payload"
	"weir/payload/recording"
	"weir/pipeline"
	"weir/results"
	"weir/source"
)

// Trial runs messages through a config's pipelines and touches no state.
type Trial struct {
	engine     *engine
	began      int64 // the first known arrival time
	line       int
	unreadable uint64
	message    source.Message
	watch      Watch
	err        error
}

// Watch is told what a Trial finds. Any field may be nil.
type Watch struct {
	// Result may end the trial by returning an error.
	Result func(*results.Result) error
	// Problem is told of each line or message that could not be used; line is 0 for a live message.
	Problem func(line int, topic string, reason error)
	Reading func(p *configs.Pipeline, r *payload.Reading)
}

// NewTrial returns a trial of cfg. Its points carry the tags that the agent's would.
func NewTrial(cfg *configs.Config, watch Watch) (*Trial, error) {
	t := &Trial{watch: watch}
	id, found := storedIdentity(cfg.StateDir)
	if !found {
		id.Host, _ = os.Hostname()
	}
	s := settingsOf(cfg, id, "replay "+id.Host+" "+time.Now().Format(time.RFC3339Nano))
	s.MemoryLimit = 0 // there is no disk for keys to go to
	var err error
	t.engine, err = openEngine(s, nil, func(r *results.Result) {
		if t.err == nil && watch.Result != nil {
			t.err = watch.Result(r)
		}
	})
	if err != nil {
		return nil, err
	}
	t.engine.refused = func(r Refusal) { t.problem(r.Topic, r.Reason) }
	if watch.Reading != nil {
		t.engine.decoded = func(in *input, r *payload.Reading) { watch.Reading(in.config, r) }
	}
	t.engine.advance(pipeline.Now{Wall: time.Now().UnixNano()})
	return t, nil
}

func (t *Trial) problem(topic string, reason error) {
	if t.watch.Problem != nil {
		t.watch.Problem(t.line, topic, reason)
	}
}

// Add takes one message. Running time follows the arrival times, and stands still where there are none.
func (t *Trial) Add(m *recording.Message) error {
	if m.Arrival != 0 && m.Arrival != t.engine.now.Wall {
		if t.began == 0 {
			t.began = m.Arrival
		}
		t.engine.advance(pipeline.Now{Running: max(t.engine.now.Running, time.Duration(m.Arrival-t.began)), Wall: m.Arrival})
	}
	t.line = m.Line
	t.message = source.Message{Topic: m.Topic, Payload: m.Payload, Size: len(m.Payload), Retained: m.Retained}
	t.engine.handle(&t.message)
	return t.err
}

// Replay adds every message of a recording, and then closes the windows.
func (t *Trial) Replay(r *recording.Reader) error {
	for {
		m, err := r.Next()
		if err == nil {
			if err := t.Add(m); err != nil {
				return err
			}
			continue
		}
		if errors.Is(err, io.EOF) {
			t.engine.core.Finish()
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
	s := t.engine.summary()
	s.Unreadable = t.unreadable
	return s
}
