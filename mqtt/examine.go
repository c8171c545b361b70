package mqtt

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"weir/source"
)

// resendTime is how long Examine waits for a broker to send a message again.
const resendTime = 3 * time.Second

// Finding is what can be told of a broker from a short visit.
type Finding struct {
	Protocol  Protocol
	Guarantee source.Guarantee
	Advice    []string
}

// Examine finds which guarantee holds on a broker. Unless its greeting tells, that takes two QoS 1 messages on
// filters before ctx ends: one is acknowledged and one is not, and a second connection shows how that one comes
// back. Examine uses a session of its own, and removes it afterwards.
func Examine(ctx context.Context, c Spec, filters []string) (Finding, error) {
	c.ClientID = "weir-" + rand.Text()[:12]
	e := examination{spec: c}
	outer := context.WithoutCancel(ctx)
	conn, err := e.connect(ctx)
	if err != nil {
		return Finding{}, fmt.Errorf("cannot connect to the broker: %w", err)
	}
	defer e.removeSession(outer)
	g := conn.greeting
	known := habits(0).greeted(g)
	finding := Finding{Protocol: g.protocol(), Advice: adviceOn(g)}
	var first, held sighting
	if !g.Mosquitto {
		first, held = e.leaveOneUnacknowledged(ctx, conn, filters)
	}
	conn.drain()
	conn.close()
	if held.id != 0 {
		known = e.awaitResend(outer, known, first, held)
	}
	finding.Guarantee = known.guarantee()
	if c.AtLeastOnce {
		finding.Guarantee = source.AtLeastOnce
	}
	return finding, nil
}

type examination struct {
	spec Spec
	seen chan sighting // of the present connection
}

type sighting struct {
	id   uint16
	hash uint64
	dup  bool
}

func (e *examination) connect(ctx context.Context) (*connection, error) {
	seen := make(chan sighting, widestWindow)
	e.seen = seen
	c, err := connect(ctx, connectOptions{Spec: e.spec, section: "mqtt.", deliver: func(_ context.Context, p *Publish) {
		if p.ID != 0 && !p.Retained && len(seen) < cap(seen) {
			seen <- sighting{p.ID, p.Hash(), p.Dup}
		}
	}})
	if err == nil {
		close(c.accepted)
	}
	return c, err
}

// next returns the next message, which has no id if none came in time.
func (e *examination) next(ctx context.Context) sighting {
	select {
	case s := <-e.seen:
		return s
	case <-ctx.Done():
		return sighting{}
	}
}

// leaveOneUnacknowledged acknowledges the first message, and waits for the second.
func (e *examination) leaveOneUnacknowledged(ctx context.Context, c *connection, filters []string) (first, held sighting) {
	if _, err := c.subscribe(filters, nil); err != nil {
		return first, held
	}
	first = e.next(ctx)
	if first.id == 0 {
		return first, held
	}
	c.tap.acknowledge(nil, []uint16{first.id}, nil)
	return first, e.next(ctx)
}

// awaitResend adds to known what a second connection shows.
func (e *examination) awaitResend(ctx context.Context, known habits, first, held sighting) habits {
	if held.id == first.id {
		return known | reusesIDs
	}
	ctx, cancel := context.WithTimeout(ctx, resendTime)
	defer cancel()
	c, err := e.connect(ctx)
	if err != nil {
		return known
	}
	defer c.close()
	again := e.next(ctx)
	if again.hash != held.hash {
		return known
	}
	known = known.with(randomIDs, first.id != 1)
	switch {
	case again.id == held.id && (again.dup || known.mayOmitDup()):
		return known | keepsIDs
	case again.dup:
		return known | restartsIDs
	}
	return known
}

// removeSession connects with a clean session, which is how 3.1.1 ends one.
func (e *examination) removeSession(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, resendTime)
	defer cancel()
	if c, err := Connect(ctx, e.spec); err == nil {
		c.Close()
	}
}
