package pipeline

import (
	"time"

	"weir/state"
	"weir/state/wire"
	"weir/stream"
)

// listeningRecord is the key of the listening clock's record. There is none until the clock has first stopped.
const listeningRecord = "a/listening"

// leastDeafWait keeps a timer that is nearly due from spinning for the length of an outage.
const leastDeafWait = time.Second

// listeningClock implements operator.ListeningClock. It runs until it is told otherwise.
type listeningClock struct {
	running *stream.Running // the graph's
	stopped bool
	missed  time.Duration    // running time in which it stood still, the present stop aside
	stopAt  stream.Listening // what it showed at its latest stop
	used    bool             // it has stopped at some time
}

// SetListening says whether the source can be heard, from a running time on. It is an input, as a message is.
func (g *Graph) SetListening(listening bool, from stream.Running) {
	g.now.Running = max(g.now.Running, from)
	c := &g.listening
	switch {
	case listening && c.stopped:
		c.missed = g.now.Running.Duration() - time.Duration(c.stopAt)
	case !listening:
		c.stopAt, c.used = c.Now(), true
	}
	c.stopped = !listening
}

// Listening reports what SetListening was last told.
func (g *Graph) Listening() bool { return !g.listening.stopped }

func (c *listeningClock) Now() stream.Listening {
	if c.stopped {
		return c.stopAt
	}
	return stream.Listening(c.running.Add(-c.missed))
}

func (c *listeningClock) When(t stream.Listening) stream.Running {
	wait := t.Sub(c.Now())
	if c.stopped && wait > 0 {
		wait = max(wait, leastDeafWait)
	}
	return c.running.Add(wait)
}

func (c *listeningClock) StoppedSince(t stream.Listening) bool { return c.used && c.stopAt >= t }

func (c *listeningClock) save(w state.Writer) {
	if c.used {
		var record wire.Codec
		c.code(&record)
		w.Put([]byte(listeningRecord), record.Bytes())
	}
}

func (c *listeningClock) restore(stored state.Reader) error {
	if stored == nil {
		return nil
	}
	return stored.Get([]byte(listeningRecord), func(record []byte) {
		var w wire.Codec
		w.Read(record)
		c.code(&w)
	})
}

func (c *listeningClock) code(w *wire.Codec) {
	w.Flags(&c.stopped, &c.used)
	wire.Small(w, &c.missed)
	wire.Small(w, &c.stopAt)
}
