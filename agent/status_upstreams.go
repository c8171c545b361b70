package agent

import (
	"strings"
	"time"

	"weir/configs"
	"weir/snapshots"
	"weir/status"
)

func (m *monitor) describeUpstreams(outbox snapshots.OutboxStats) []status.Upstream {
	all := []status.Upstream{}
	for i, counts := range outbox.Upstreams {
		all = append(all, m.describeUpstream(&m.config.Upstreams[i], counts))
	}
	for _, counts := range outbox.Removed {
		left := counts.Waiting + counts.Kept + counts.Held
		u := status.Upstream{Name: counts.Name, Type: "removed", Stranded: true, Results: status.Results{Produced: left, Waiting: left}}
		if m.Store.Outbox().Configured(u.Name) {
			u.Name += " (removed)"
		}
		u.Fault = status.Fault{Error: whyStuck(counts, true), FailingFor: m.since(m.started)}
		all = append(all, u)
	}
	return all
}

func (m *monitor) describeUpstream(config *configs.Upstream, counts snapshots.QueueStats) status.Upstream {
	u := status.Upstream{Name: config.Name, Type: config.Type, Address: status.Address(config.URL), Kept: counts.Kept + counts.Held}
	if len(config.Brokers) > 0 {
		u.Address = strings.Join(config.Brokers, ",")
	}
	m.queueOf(u.Name).Describe(&u, resultCounts(counts), m.running())
	sender := m.senders.named(u.Name)
	if sender == nil {
		u.Fault = status.Fault{Error: "it could not be started; see the log, mend it and reload", FailingFor: u.OldestAge}
		return u
	}
	h := sender.Health()
	u.LastDelivery, u.TextLeftOut = h.LastDelivery.UTC(), h.TextLeftOut
	u.Stranded = h.Error == "" && (h.Loss != "" || counts.Held > 0)
	switch {
	case h.Error != "":
		u.Fault = status.Fault{Error: h.Error, FailingFor: status.In(time.Since(h.FailingSince))}
	case h.Loss != "":
		u.Fault = status.Fault{Error: h.Loss, FailingFor: status.In(time.Since(h.LosingSince))}
	case counts.Held > 0:
		u.Fault = status.Fault{Error: whyStuck(counts, false), FailingFor: m.since(m.started)}
	}
	return u
}

// queueOf goes by the queue's ID, so that a run's counts follow a renamed upstream.
func (m *monitor) queueOf(upstream string) *status.Queue {
	return m.queues[m.Store.Outbox().Queue(upstream).Upstream().ID]
}

func resultCounts(q snapshots.QueueStats) status.Results {
	return status.Results{Produced: q.Produced, Delivered: q.Delivered, Waiting: q.Waiting, SetAside: q.SetAside, Dropped: q.Dropped}
}
