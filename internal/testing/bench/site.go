package main

import (
	"bufio"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"weir/internal/testing/rig"
)

// Broker settings. mosquitto's own defaults are the stock ones.
const (
	roomyBroker       = "max_inflight_messages 10000\nmax_queued_messages 10000000\npersistence false"
	recommendedBroker = "max_inflight_messages 1000\nmax_queued_messages 10000000"
	stockWindow       = "max_inflight_messages 20\nset_tcp_nodelay false\npersistence false"
	stockBroker       = stockWindow + "\nmax_queued_messages 1000"
)

// subscription is how the broker logs one: the time, the client, the QoS and the filter.
var subscription = regexp.MustCompile(`(?m)^\d+: \S+ 1 (sensors|spBv1.0)/`)

// A site is a broker, a receiver and the program between them.
type site struct {
	t             *trial
	broker        *rig.Server
	receiver      *receiver
	cmd           *exec.Cmd
	process       *rig.Process
	peakMemory    func() memory
	deviceWritten func() float64
	statusAddress string
	publisher     *publisher
	ledger        *ledger

	// What the program had used when it was ready, and by its last result.
	readyCPU, lastCPU       time.Duration
	readyRead, readyWritten int64
	lastResult              time.Time
}

// newSite returns once the program has subscribed.
func newSite(t *trial, p program, brokerConfig string) *site {
	s := &site{t: t, receiver: newReceiver(t)}
	s.broker = rig.Mosquitto(t, brokerConfig, "log_type subscribe\nlog_type error\nlog_type warning")
	if t.onDevice {
		s.deviceWritten = mountDevice(t)
	}
	s.start(p)
	rig.Eventually(t, p.name+" to subscribe", func() bool {
		s.checkAlive()
		return subscription.MatchString(s.broker.Log())
	})
	time.Sleep(500 * time.Millisecond) // for the rest of its start
	s.readyCPU, s.readyRead, s.readyWritten = cpuTime(t, s.pid()), bytesRead(s.pid()), bytesWritten(s.pid())
	if t.onDevice {
		s.readyWritten = int64(s.deviceWritten())
	}
	return s
}

func (s *site) start(p program) {
	s.cmd = p.command(s.t, s)
	s.process = rig.Run(s.t, s.cmd)
	s.peakMemory = watchMemory(s.process, 20*time.Millisecond)
}

func (s *site) pid() int { return s.process.PID() }

func (s *site) checkAlive() {
	if s.process.Exited() {
		s.t.Fatalf("the program ended:\n%s", s.logTail())
	}
}

func (s *site) logTail() string {
	log := s.process.Log()
	return log[max(0, len(log)-2000):]
}

// prepare sets the traffic. Traffic with no start is live: it starts now and is sent at its rate.
func (s *site) prepare(tr traffic) {
	s.publisher = &publisher{traffic: &tr, paced: tr.start == 0}
	if tr.start == 0 {
		tr.start = time.Now().UnixMilli()
	}
	s.ledger = newLedger(&tr)
}

func (s *site) publish(tr traffic) {
	s.prepare(tr)
	s.publisher.sendUpTo(s.t, s.broker.Addr, tr.messages())
}

// awaitIntake returns once the program has read from the broker as many bytes as were published.
func (s *site) awaitIntake() {
	taken, progressed := int64(0), time.Now()
	for ; taken < s.publisher.bytes; time.Sleep(5 * time.Millisecond) {
		s.checkAlive()
		// Keep-alives are no progress.
		if now := bytesRead(s.pid()) - s.readyRead; now >= s.publisher.bytes || now > taken+1000 {
			taken, progressed = now, time.Now()
		}
		if time.Since(progressed) > time.Minute {
			s.t.Fatalf("the program stopped reading after %d of %d bytes:\n%s", taken, s.publisher.bytes, s.logTail())
		}
	}
}

// awaitResults returns when the results count the given number of readings, or when none has come for so long.
func (s *site) awaitResults(readings int64, patience time.Duration) {
	s.lastResult = time.Now()
	s.lastCPU = cpuTime(s.t, s.pid())
	for time.Since(s.lastResult) < patience && s.ledger.counted < readings {
		time.Sleep(20 * time.Millisecond)
		s.checkAlive()
		if now := time.Now(); s.receiver.moveTo(s.t, s.ledger) {
			s.lastResult, s.lastCPU = now, cpuTime(s.t, s.pid())
		}
	}
}

// awaitAll waits longer than the silence rule, if the traffic relies on it, and else than a window.
func (s *site) awaitAll() {
	patience := 15 * time.Second
	if s.ledger.traffic.silentEnd {
		patience = 5 * time.Minute
	}
	s.awaitResults(int64(s.ledger.traffic.readings()), patience)
}

func (s *site) cpuPerReading() float64 {
	return microsecondsEach(s.lastCPU-s.readyCPU, s.publisher.sent)
}

// stop ends the program in good order, and returns the bytes written since it was ready, its last save included.
func (s *site) stop() float64 {
	s.process.Stop()
	s.receiver.moveTo(s.t, s.ledger)
	if s.t.onDevice {
		return s.deviceWritten() - float64(s.readyWritten)
	}
	const blockSize = 512
	return float64(s.cmd.ProcessState.SysUsage().(*syscall.Rusage).Oublock)*blockSize - float64(s.readyWritten)
}

func (s *site) mustBeExact() {
	if err := s.ledger.checkExact(); err != nil {
		s.t.Fatalf("%v\n%s", err, s.logTail())
	}
}

// metrics returns weir's own figures, by name and labels.
func (s *site) metrics() map[string]float64 {
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + s.statusAddress + "/metrics")
	s.t.must(err)
	defer response.Body.Close()
	values := map[string]float64{}
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		name, text, _ := strings.Cut(lines.Text(), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			values[name] = value
		}
	}
	return values
}
