//go:build faults

package faults

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"weir/internal/testing/rig"
)

const second = time.Second

var rows = []struct {
	name string
	run  func(*site)
}{
	{"kills under load", killsUnderLoad},
	{"kills while batches share a sync", killsInAWideWindow},
	{"kills with identical payloads across packet id wraps", killsWithIdenticalPayloads},
	{"alarms through kills and a broker outage", alarmsThroughOutages},
	{"no fault", func(s *site) {
		s.join()
		s.sendFor(120, 3*second)
	}},
	{"kill and restart", func(s *site) {
		s.join()
		s.sendFor(55, 3*second)
		s.kill()
		s.sendFor(10, second)
		s.start()
		s.sendFor(55, 3*second)
	}},
	{"clean stop, 20 s down", func(s *site) {
		s.join()
		s.sendFor(55, 3*second)
		s.stop()
		s.sendFor(20, 20*second)
		s.start()
		s.sendFor(45, 3*second)
	}},
	{"InfluxDB down for 30 s", func(s *site) {
		s.join()
		s.sendFor(45, 3*second)
		s.database.Stop()
		s.sendFor(30, 30*second)
		s.database.Start()
		s.sendFor(45, 3*second)
	}},
	{"InfluxDB down, and a kill", func(s *site) {
		s.join()
		s.sendFor(45, 3*second)
		s.database.Stop()
		s.sendFor(25, 15*second)
		s.kill()
		s.start()
		s.sendFor(25, 15*second)
		s.database.Start()
		s.sendFor(25, 3*second)
	}},
	{"one clock is 10 minutes fast", func(s *site) {
		s.join()
		for range 120 {
			s.sendFor(1, 25*time.Millisecond)
			s.send("fast", s.clock+600_000)
		}
	}},
	{"a five-minute backlog, before and after live readings", func(s *site) {
		s.join()
		s.sendFor(60, 2*second)
		s.send("after", s.clock)
		for ago := int64(300); ago > 0; ago-- {
			s.send("before", s.clock-ago*1000)
			s.send("after", s.clock-ago*1000)
		}
		s.send("before", s.clock)
		s.sendFor(60, 2*second)
	}},
	{"start with the broker down", func(s *site) {
		s.stopBroker()
		s.start()
		time.Sleep(2 * second)
		s.startBroker()
		s.agent.AwaitSubscription()
		s.sendFor(120, 3*second)
	}},
	{"start with InfluxDB down", func(s *site) {
		s.database.Stop()
		s.join()
		s.sendFor(60, 3*second)
		s.database.Start()
		s.sendFor(60, 3*second)
	}},
	{"start again with both down", func(s *site) {
		s.join()
		s.sendFor(55, 3*second)
		s.kill()
		s.sendFor(10, 0)
		s.stopBroker()
		s.database.Stop()
		s.start()
		time.Sleep(3 * second)
		s.startBroker()
		s.sendFor(55, 3*second)
		s.database.Start()
	}},
	{"broker restarts", func(s *site) {
		s.join()
		for round := range 6 {
			s.sendFor(20, time.Duration(round%3)*second)
			s.stopBroker()
			s.startBroker()
		}
	}},
	{"InfluxDB is killed and restarts", func(s *site) {
		s.join()
		for range 4 {
			s.sendFor(25, second)
			s.database.Kill()
			s.sendFor(5, second/2)
			s.database.Start()
		}
	}},
	{"a full disk", fullDisk},
	{"a full disk, and a kill", fullDiskAndKill},
	{"the journal fills the disk", journalFillsDisk},
	{"the outbox fills the disk", outboxFillsDisk},
	{"the outbox fills the disk, in small checkpoints", func(s *site) {
		s.settings = frequentCheckpoints
		outboxFillsDisk(s)
	}},
	{"damage: torn journal", tornJournal},
	{"damage: first meta page", zeroedMetaPage(0)},
	{"damage: second meta page", zeroedMetaPage(1)},
	{"damage: flipped bit in the journal", flippedBitInJournal},
	{"damage: flipped bit in the database", flippedBitInDatabase},
	{"damage: truncated database", truncatedDatabase},
}

func TestFaults(t *testing.T) {
	lines := make([]string, len(rows))
	t.Cleanup(func() {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprint(table, "\nfault\tkills\tsent\tlost\tcounted twice\n", strings.Join(lines, ""), "\n")
		table.Flush()
	})
	for i, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			lines[i] = row.name + "\t-\t-\t-\tdid not finish\n"
			s := newSite(t)
			row.run(s)
			s.settle()
			s.stop()
			got := s.score(s.ledger, s.inInflux())
			lines[i] = fmt.Sprintf("%s\t%d\t%d\t%d\t%d\n", row.name, s.kills, got.sent, got.lost, got.twice)
			if !got.exact() {
				t.Errorf("%+v", got)
			}
			if !strings.HasPrefix(row.name, "damage") && strings.Contains(s.agent.History(), damageReport) {
				t.Error("the agent reported damage where there was none")
			}
		})
	}
}

// killRepeatedly sends all the while. A third of the kills come so soon after the start that they hit recovery.
func (s *site) killRepeatedly(kills int, sendSome func()) {
	sendDuring := func(length time.Duration) {
		for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
			sendSome()
		}
	}
	recovery := 20 * time.Millisecond
	for kill := range kills {
		s.kill()
		if s.settings = ""; kill%40 >= 10 { // else let the journal grow
			s.settings = frequentCheckpoints
		}
		if s.random.IntN(3) == 0 {
			s.launch()
			time.Sleep(time.Duration(s.random.Int64N(int64(recovery))))
		} else {
			recovery = s.start()
			sendDuring(time.Duration(s.random.Int64N(int64(500 * time.Millisecond))))
		}
	}
	s.kill()
	s.start()
}

func killsUnderLoad(s *site) {
	s.join()
	s.killRepeatedly(200, func() { s.sendSecond(100) })
}

// One device makes few results, so most batches have none.
func killsInAWideWindow(s *site) {
	s.broker = rig.Mosquitto(s.T, "max_inflight_messages 10000")
	s.sensors = rig.Publisher(s.T, s.broker.URL)
	s.join()
	s.killRepeatedly(40, func() {
		for range 200 {
			s.sendBare("same")
		}
	})
}

// Packet ids wrap after 65,535 messages, and nothing else tells these apart.
func killsWithIdenticalPayloads(s *site) {
	s.join()
	for sent := 0; s.kills < 200 || sent < 2*65535; {
		s.killRepeatedly(40, func() {
			for range 100 {
				s.sendBare("same")
				sent++
			}
		})
	}
}

// TestReady reports a time and asserts none, since that depends on the machine. The target is a second.
func TestReady(t *testing.T) {
	const devices = 100_000
	s := newSite(t)
	s.database.Stop() // so many series would take it minutes, and their results make the state larger still
	results := toWebhook(s)
	s.join()
	for _, state := range []string{"as the load left it", "after a clean stop", "as more load left it"} {
		if state == "after a clean stop" {
			s.stop()
			s.start()
		} else {
			for range 3 {
				s.sendSecond(devices)
			}
			s.sensors.Flush()
			time.Sleep(2 * second)
		}
		s.kill()
		took := s.start()
		fmt.Printf("ready after a kill with %d devices, state %s: %v, with %v of CPU\n", devices, state, took.Round(time.Millisecond), s.agentCPU())
	}
	s.expectAllAt(results)
}
