//go:build brokers

package brokers

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

const (
	rounds   = 8
	interval = 10 * time.Millisecond // between messages
	epoch    = 1767225600000
)

// site is an agent with a device and a measurement of its own.
type site struct {
	*rig.Agent
	t       *testing.T
	broker  *server
	influx  *rig.InfluxServer
	link    *link
	name    string
	stamped bool // or every payload is the same
	wide    bool // which of two overlapping topics the config has
	sent    int
	mayLose int
}

func newSite(t *testing.T, broker *server, influx *rig.InfluxServer, row string, stamped bool) *site {
	s := &site{
		Agent: rig.NewAgent(t), t: t, broker: broker, influx: influx, link: newLink(t, broker.address()),
		name: fmt.Sprintf("%s_%s_%v", strings.ToLower(broker.name), row, stamped), stamped: stamped,
	}
	s.configure()
	s.Start()
	return s
}

func (s *site) configure() {
	last, ownTime := "env", ""
	if s.wide {
		last = "+"
	}
	if s.stamped {
		ownTime = "time: {field: ts},"
	}
	s.Configure(fmt.Sprintf(`state_dir: state
status: {listen: "off"}
mqtt: {url: %q}
upstreams: [{name: db, type: influxdb, url: %q, database: %s}]
pipelines: [{name: %s, topic: "%[4]s/{device}/%s", %s fields: [v], window: {type: none}}]
`, s.link.url, s.influx.URL, rig.Database, s.name, last, ownTime))
}

func (s *site) publish(device *rig.Client, count int) {
	for range count {
		payload := `{"v":1}`
		if s.stamped {
			payload = fmt.Sprintf(`{"ts":%d,"v":%d}`, epoch+int64(s.sent)*10, s.sent)
		}
		device.Publish(s.name+"/d1/env", payload)
		s.sent++
	}
	device.Flush()
}

// underTraffic runs faults while the device publishes.
func (s *site) underTraffic(faults func()) {
	device, done := rig.Publisher(s.t, s.broker.url()), make(chan struct{})
	var publishing sync.WaitGroup
	publishing.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				s.publish(device, 1)
			case <-done:
				return
			}
		}
	})
	defer publishing.Wait()
	defer close(done)
	time.Sleep(2 * time.Second)
	faults()
}

func pause() { time.Sleep(300*time.Millisecond + rand.N(time.Second)) }

func (s *site) counts() (all, distinct int) {
	values := map[float64]bool{}
	for _, row := range s.influx.Query("SELECT v FROM " + s.name) {
		all++
		values[row.Float("v")] = true
	}
	if !s.stamped {
		return all, min(all, s.sent)
	}
	return all, len(values)
}

// verify waits for all that the broker will send, and compares what the database holds with what was published.
func (s *site) verify(exact bool) {
	time.Sleep(s.broker.resends)
	all, distinct := -1, 0
	for deadline, before := time.Now().Add(time.Minute), -2; (all != before || distinct < s.sent-s.mayLose) && time.Now().Before(deadline); {
		time.Sleep(3 * time.Second)
		before = all
		all, distinct = s.counts()
	}
	s.ExpectSound()
	s.t.Logf("%-28s sent %5d, lost %d, doubled %d", s.name, s.sent, s.sent-distinct, all-distinct)
	if distinct < s.sent-s.mayLose || all > distinct && (exact || s.stamped) {
		s.t.Errorf("%s: the guarantee does not hold", s.name)
	}
}

var rows = []struct {
	name  string
	clean bool // so it is exact on every broker
	round func(s *site, number int)
}{
	{"kill", false, func(s *site, _ int) { s.Kill(); s.Start() }},
	{"restart", true, func(s *site, _ int) { s.Stop(); s.Start() }},
	{"cut", false, func(s *site, _ int) {
		r := s.link.current.Load()
		r.deaf.Store(true)
		pause()
		r.close()
		rig.Eventually(s.t, "a new connection", func() bool { return s.link.current.Load() != r })
	}},
	{"edit", true, func(s *site, number int) {
		s.wide = !s.wide
		s.configure()
		if number == 0 { // while it is stopped, and a backlog builds up
			s.Stop()
			time.Sleep(3 * time.Second)
			s.Start()
			return
		}
		before := strings.Count(s.Log(), "subscribed")
		s.Signal(syscall.SIGHUP)
		s.AwaitLogTimes("subscribed", before+1)
	}},
}

func TestBrokers(t *testing.T) {
	influx := rig.Influx(t)
	for _, p := range products {
		t.Run(p.name, func(t *testing.T) {
			broker := startServer(t, p)
			// They mostly wait, so all run at once, whatever -parallel says.
			var running sync.WaitGroup
			for _, row := range rows {
				for _, stamped := range []bool{true, false} {
					running.Go(func() {
						t.Run(row.name, func(t *testing.T) {
							s := newSite(t, broker, influx, row.name, stamped)
							s.underTraffic(func() {
								for number := range rounds {
									row.round(s, number)
									pause()
								}
							})
							if row.name == "edit" && p.lossySwap {
								s.mayLose = rounds
							}
							mayOverlap := row.name == "edit" && p.slowSwap
							s.verify(row.clean && !mayOverlap || p.keepsIDs)
						})
					})
				}
			}
			running.Wait()
			t.Run("check", func(t *testing.T) { testCheck(t, broker, influx) })
			t.Run("rollback", func(t *testing.T) { testRollback(t, broker, influx) })
		})
	}
}

func testCheck(t *testing.T, broker *server, influx *rig.InfluxServer) {
	s := newSite(t, broker, influx, "check", true)
	s.underTraffic(func() {
		out, err := exec.Command(rig.Weir(t), "check", "--connect", "--config", s.Config).CombinedOutput()
		if err != nil || !strings.Contains(string(out), broker.guarantee) {
			t.Errorf("%v; %q is missing from:\n%s", err, broker.guarantee, out)
		}
	})
}

// testRollback has the broker save while it holds a backlog. The agents count that and more, and then all lose power.
func testRollback(t *testing.T, broker *server, influx *rig.InfluxServer) {
	sites := []*site{newSite(t, broker, influx, "rollback", true), newSite(t, broker, influx, "rollback", false)}
	each := func(do func(*site)) {
		for _, s := range sites {
			do(s)
		}
	}
	publish := func(s *site) { s.publish(rig.Publisher(t, broker.url()), 200) }
	each(publish)
	each(func(s *site) { s.Stop() })
	each(publish)
	save := t.TempDir()
	if !broker.forgets {
		broker.Stop()
		must(t, os.CopyFS(save, os.DirFS(broker.data())))
		broker.start()
	}
	each(func(s *site) {
		s.Start()
		publish(s)
		rig.Eventually(t, "the backlog", func() bool { _, distinct := s.counts(); return distinct == s.sent })
		s.Kill()
	})
	broker.Kill()
	must(t, os.RemoveAll(broker.data()))
	must(t, os.CopyFS(broker.data(), os.DirFS(save)))
	broker.start()
	each(func(s *site) {
		if !broker.forgets {
			publish(s)
		}
		s.Start()
		publish(s)
	})
	var verifying sync.WaitGroup
	each(func(s *site) { verifying.Go(func() { s.verify(false) }) })
	verifying.Wait()
}
