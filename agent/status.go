package agent

import (
	"context"
	"iter"
	"net/http"
	"time"

	"weir/configs"
	"weir/status"
	"weir/stream"
)

// listenRetry is how often status.listen is tried again. A VPN's address, say, may come up after weir.
const listenRetry = 5 * time.Second

// monitor is the runner as package status sees it. Its fields belong to the loop's goroutine.
type monitor struct {
	*runner
	started   time.Duration // running time
	recent    status.Recent
	queues    map[string]*status.Queue // by the ID of the upstream's queue
	marked    time.Duration            // when the queues last noted the time
	pageError error                    // why status.listen is not served
	atReload  *status.Snapshot
}

// newMonitor must come before the senders start, so that it sees their whole run.
func newMonitor(r *runner) *monitor {
	m := &monitor{runner: r, started: r.running(), marked: r.running()}
	m.followUpstreams()
	r.observe = m.noteResult
	return m
}

// followUpstreams starts the counts of new upstreams, and forgets those that have gone.
func (m *monitor) followUpstreams() {
	queues := map[string]*status.Queue{}
	for _, u := range m.Store.Outbox().Stats().Upstreams {
		id := m.Store.Outbox().Queue(u.Name).Upstream().ID
		if queues[id] = m.queues[id]; queues[id] == nil {
			queues[id] = status.NewQueue(resultCounts(u), m.running())
		}
	}
	m.queues = queues
}

// noteReload has advice start afresh.
func (m *monitor) noteReload() {
	m.atReload = m.snapshot()
	m.atReload.AtReload = nil
}

// noteResult sees each result before the outbox does.
func (m *monitor) noteResult(r *stream.Result) {
	m.recent.Add(r)
	if now := m.graph.Now().Running.Duration(); now-m.marked >= time.Second {
		m.markQueues(now)
	}
}

func (m *monitor) markQueues(now time.Duration) {
	m.marked = now
	for _, u := range m.Store.Outbox().Stats().Upstreams {
		if q := m.queueOf(u.Name); q != nil {
			q.Mark(resultCounts(u), now)
		}
	}
}

// serve answers on the Unix socket and on status.listen. The readings matter more than either, so it cannot fail.
func (m *monitor) serve() (statusAddress string, stop func()) {
	api, settings := status.NewAPI(m), m.config.Status
	control := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case SavepointPath:
			m.serveSavepoint(w, request)
		case planPath:
			m.servePlan(w, request)
		case outboxPath:
			m.serveOutbox(w, request)
		default:
			api.ServeHTTP(w, request)
		}
	})}
	if socket, err := status.ListenSocket(m.config.StateDir); err != nil {
		m.Log.Error("cannot open the control socket, which weir status and weir savepoint need", "error", err)
	} else {
		go control.Serve(socket) //nolint:errcheck // it ends with Close
	}
	if settings.ReportEvery > 0 {
		go m.reportEvery(api, time.Duration(settings.ReportEvery))
	}
	if settings.Listen != "off" {
		listen := func() (*status.Listener, error) {
			return status.Listen(settings.Listen, string(settings.Token), api, m.Log)
		}
		page, err := listen()
		if m.pageError = err; err == nil {
			return page.Address, func() { control.Close(); page.Close() }
		}
		m.Log.Error("running without the status page and /metrics, until the address can be had", "error", err)
		go m.listenLater(listen)
	}
	return "", func() { control.Close() }
}

// listenLater keeps off the loop, as looking up a name can take seconds.
func (m *monitor) listenLater(listen func() (*status.Listener, error)) {
	for range m.ticks(listenRetry) {
		if page, err := listen(); err == nil {
			m.Log.Info("the status page is up", "address", page.Address)
			_ = m.ask(context.Background(), func() { m.pageError = nil }) // it fails only as the agent stops
			<-m.stopped
			page.Close()
			return
		}
	}
}

func (m *monitor) reportEvery(api *status.API, interval time.Duration) {
	for range m.ticks(interval) {
		if s, err := api.Assess(context.Background()); err == nil { // these fail only as the agent stops
			_ = m.ask(context.Background(), func() { m.report(s) })
		}
	}
}

// ticks yields after each interval, until the agent stops.
func (m *monitor) ticks(interval time.Duration) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for ticks := time.Tick(interval); ; {
			select {
			case now := <-ticks:
				if !yield(now) {
					return
				}
			case <-m.stopped:
				return
			}
		}
	}
}

// report puts the metrics in the outbox. They leave with the next commit, as results do.
func (m *monitor) report(s *status.Snapshot) {
	to := upstreamsOfReports(m.config)
	if len(to) == 0 {
		return
	}
	m.markQueues(m.running())
	status.Report(s, func(r *stream.Result) {
		r.Tags, r.Upstreams = m.graph.Tags(), to
		m.Store.Outbox().Add(r)
		m.unsent++
	})
}

// upstreamsOfReports leaves out hubs, which can only merge windows.
func upstreamsOfReports(cfg *configs.Config) (names []string) {
	for _, u := range cfg.Upstreams {
		if !u.Needs().Accumulators {
			names = append(names, u.Name)
		}
	}
	return names
}
