package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"weir/mqtt"
)

const (
	// longestRun is how many messages go together. After a failure, that many may be sent again.
	longestRun   = 100
	mostSuspects = 10_000
)

// A publisher sends at QoS 1 on a clean session: the outbox, not the client, remembers what is unsent.
//
// A refusal ends a run of messages without saying which of them arrived, and a broker of version 3.1.1 can refuse only
// by hanging up. So a message goes alone if it is larger than any before it, or its topic has been refused.
type publisher struct {
	broker mqtt.Spec
	client *mqtt.Client // nil until needed, and after any failure

	largest  int             // of the messages that this connection has carried
	suspects map[string]bool // topics
	searched int             // so many more messages go alone, to find the one that a run was refused for
}

func sizeOf(m mqtt.Outgoing) int { return len(m.Topic) + len(m.Payload) }

func (p *publisher) connect(ctx context.Context) (err error) {
	if p.client != nil && p.client.Open() {
		return nil
	}
	p.close()
	p.client, err = mqtt.Connect(ctx, p.broker)
	if refusal, refused := errors.AsType[*mqtt.Refusal](err); refused && refusal.Misconfigured() {
		return &Failure{Cause: Misconfigured, Err: fmt.Errorf("%w; check username, password and client_id", err)}
	}
	return err
}

func (p *publisher) Write(ctx context.Context, batch []byte) error {
	var rest []mqtt.Outgoing
	for parts := partsOf(bytes.Clone(batch)); parts.More(); { // the client keeps the payloads
		rest = append(rest, mqtt.Outgoing{Topic: string(parts.Blob(nil)), Retain: len(parts.Blob(nil)) > 0, Payload: parts.Blob(nil)})
	}
	var verdicts []Verdict
	var failure *Failure
	for len(rest) > 0 && (failure == nil || failure.blamesResults()) {
		var more []Verdict
		var err error
		if run := p.nextRun(rest); len(run) > 0 {
			more, err = p.sendRun(ctx, run)
		} else {
			more, err = p.sendAlone(ctx, rest[0])
		}
		if err != nil {
			failure = asFailure(err)
		}
		verdicts, rest = append(verdicts, more...), rest[len(more):]
	}
	if failure == nil {
		return nil
	}
	failure.Verdicts = func(int) []Verdict { return verdicts }
	return failure
}

// nextRun is empty if the first message must go alone.
func (p *publisher) nextRun(rest []mqtt.Outgoing) []mqtt.Outgoing {
	if p.searched > 0 || p.client == nil || !p.client.Open() {
		return nil
	}
	run := rest[:min(len(rest), longestRun)]
	if doubtful := slices.IndexFunc(run, func(m mqtt.Outgoing) bool { return sizeOf(m) > p.largest || p.suspects[m.Topic] }); doubtful >= 0 {
		return run[:doubtful]
	}
	return run
}

func (p *publisher) sendRun(ctx context.Context, run []mqtt.Outgoing) ([]Verdict, error) {
	err := p.client.Publish(ctx, run)
	if err == nil {
		return slices.Repeat([]Verdict{{Stored: true}}, len(run)), nil
	}
	p.close()
	if !refusesMessage(err) {
		return nil, err
	}
	p.searched = len(run)
	return nil, nil
}

// refusesMessage reports that the broker objects to a message's size, content or topic.
func refusesMessage(err error) bool {
	refusal, refused := errors.AsType[*mqtt.Refusal](err)
	return refused && (refusal.OfMessage() || refusal.Misconfigured())
}

// sendAlone blames a message if the broker says so, or hangs up on it on two connections in a row.
func (p *publisher) sendAlone(ctx context.Context, m mqtt.Outgoing) ([]Verdict, error) {
	for hangUps := 0; ; {
		if err := p.connect(ctx); err != nil {
			return nil, err
		}
		err := p.client.Publish(ctx, []mqtt.Outgoing{m})
		_, answered := errors.AsType[*mqtt.Refusal](err)
		switch {
		case err == nil:
			p.largest, p.searched = max(p.largest, sizeOf(m)), max(p.searched-1, 0)
			delete(p.suspects, m.Topic)
			return []Verdict{{Stored: true}}, nil
		case refusesMessage(err): // nothing else is under way, so the connection can stay
			return p.blame(m, err)
		}
		p.close()
		hangUps++
		switch {
		case answered || ctx.Err() != nil:
			return nil, err
		case hangUps == 2:
			return p.blame(m, fmt.Errorf("the broker hangs up on a message of %d bytes: %w", sizeOf(m), err))
		}
	}
}

func (p *publisher) blame(m mqtt.Outgoing, why error) ([]Verdict, error) {
	if p.suspects == nil || len(p.suspects) >= mostSuspects {
		p.suspects = map[string]bool{}
	}
	p.suspects[m.Topic], p.searched = true, max(p.searched-1, 0)
	why = fmt.Errorf("%w; see that the broker lets weir publish there, and raise any limit on a packet's size", why)
	return []Verdict{{Refusal: why}}, &Failure{Cause: BadData, Err: why}
}

func (p *publisher) close() {
	if p.client != nil {
		p.client.Close()
		p.client, p.largest = nil, 0
	}
}
