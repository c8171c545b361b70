package agent

import (
	"bytes"
	"maps"
	"time"

	"weir/payload"
	"weir/source"
)

// A Sparkplug rebirth makes a node send all that it has, to every host, so one that does not help is asked for ever more rarely.
const (
	firstRequestPause = 10 * time.Second
	lastRequestPause  = 5 * time.Minute
	requestSpacing    = 20 * time.Millisecond // on average, over all topics
	requestBurst      = 10
	maxRequestTopics  = 10_000
)

// requestPacer bounds how often devices are sent the requests of decoders. It decides no result, so it is not stored.
type requestPacer struct {
	topics map[string]requestPause
	busy   time.Duration // until when the requests so far have used up the rate
	swept  time.Duration
}

type requestPause struct{ length, until time.Duration }

// isForgotten reports whether the last request seems to have helped, so that the next starts afresh.
func (p requestPause) isForgotten(now time.Duration) bool { return now >= p.until+lastRequestPause }

// allows reports whether a request may go to the topic now, and if so counts it.
func (p *requestPacer) allows(topic []byte, now time.Duration) bool {
	pause, isKnown := p.topics[string(topic)]
	isTooSoon := now < pause.until || p.busy-now >= requestBurst*requestSpacing
	if isTooSoon || !isKnown && !p.makeRoom(now) {
		return false
	}
	if pause.isForgotten(now) {
		pause.length = 0
	}
	pause.length = min(max(2*pause.length, firstRequestPause), lastRequestPause)
	pause.until = now + pause.length
	p.topics[string(topic)], p.busy = pause, max(p.busy, now)+requestSpacing
	return true
}

func (p *requestPacer) makeRoom(now time.Duration) bool {
	if p.topics == nil {
		p.topics = map[string]requestPause{}
	}
	if now-p.swept >= lastRequestPause {
		p.swept = now
		maps.DeleteFunc(p.topics, func(_ string, pause requestPause) bool { return pause.isForgotten(now) })
	}
	return len(p.topics) < maxRequestTopics
}

// sendRequests has the requests that live messages cause published, if the source can do that.
// It must wait until the journal has been stepped again.
func (a *Agent) sendRequests() {
	var pacer requestPacer
	a.graph.Hooks.Requested = func(r *payload.Request) {
		publisher, canPublish := a.source.(source.Publisher)
		if canPublish && pacer.allows(r.Topic, a.running()) {
			topic := string(r.Topic)
			a.Log.Info("asked an edge node for its births", "topic", topic)
			publisher.Publish(topic, bytes.Clone(r.Payload))
		}
	}
}
