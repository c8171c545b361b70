//go:build faults

package faults

import (
	"fmt"
	"time"

	"weir/internal/testing/rig"
)

// window is one device's ten seconds. Readings with no time are tallied by device alone,
// since a restart may move them to another window.
type window struct {
	pipeline, device string
	start            int64 // milliseconds
}

// tally has a sum of serial numbers, so that a reading lost cannot hide behind another counted twice.
type tally struct{ count, sum int64 }

func (a tally) plus(b tally) tally { return tally{a.count + b.count, a.sum + b.sum} }

func (s *site) send(device string, millis int64) {
	s.serial++
	s.sensors.Publish("sensors/"+device+"/env", fmt.Sprintf(`{"ts":%d,"serial":%d,"temperature":%.2f,"humidity":%.2f}`,
		millis, s.serial, 15+10*s.random.Float64(), 30+40*s.random.Float64()))
	w := window{"env", device, millis - millis%windowSize.Milliseconds()}
	s.ledger[w] = s.ledger[w].plus(tally{1, int64(s.serial)})
}

func (s *site) sendBare(device string) {
	s.sensors.Publish("sensors/"+device+"/bare", "21.5")
	w := window{pipeline: "bare", device: device}
	s.ledger[w] = tally{count: s.ledger[w].count + 1}
}

// sendSecond moves the sensors' clock on by a second, in which each reports once, up to a second out of order.
func (s *site) sendSecond(devices int) {
	s.clock += 1000
	for device := range devices {
		s.send(fmt.Sprint("d", device), s.clock-s.random.Int64N(1000))
	}
}

// sendFor spreads some seconds of 100 devices' readings over a real length of time.
func (s *site) sendFor(seconds int, length time.Duration) {
	for range seconds {
		s.sendSecond(100)
		time.Sleep(length / time.Duration(seconds))
	}
}

// settle waits until the agent has delivered all that it ever will. A marker is sent last, at the start
// of a window, so silence emits it after every other window, and the outbox keeps that order.
func (s *site) settle() {
	s.Helper()
	marker := fmt.Sprint("marker", s.serial)
	s.send(marker, epochMillis)
	s.sensors.Flush()
	rig.Eventually(s, "the last result", func() bool {
		s.agent.ExpectSound()
		time.Sleep(200 * time.Millisecond)
		return len(s.database.Query(fmt.Sprintf(`SELECT serial_count FROM env WHERE device = '%s'`, marker))) > 0
	})
	time.Sleep(time.Second) // for windows that fell due in the same instant
}

type score struct{ sent, lost, twice, wrongSums int64 }

func (s score) exact() bool { return s.sent > 0 && s == score{sent: s.sent} }

func (s *site) inInflux() map[window]tally {
	stored := map[window]tally{}
	for _, row := range s.database.Query("SELECT serial_count, serial_sum FROM env GROUP BY device") {
		millis := row.Int("time") / 1e6
		w := window{"env", row["device"], millis - millis%windowSize.Milliseconds()}
		stored[w] = stored[w].plus(tally{row.Int("serial_count"), int64(row.Float("serial_sum"))})
	}
	for _, row := range s.database.Query("SELECT sum(value_count) FROM bare GROUP BY device") {
		stored[window{pipeline: "bare", device: row["device"]}] = tally{count: row.Int("sum")}
	}
	return stored
}

// score compares window by window, and empties stored.
func (s *site) score(sent, stored map[window]tally) (result score) {
	shown := 0
	compare := func(w window, want, got tally) {
		result.sent += want.count
		result.lost += max(want.count-got.count, 0)
		result.twice += max(got.count-want.count, 0)
		if got.count == want.count && got.sum != want.sum {
			result.wrongSums++
		}
		if got != want && shown < 5 {
			s.Logf("%+v: stored %+v, sent %+v", w, got, want)
			shown++
		}
	}
	for w, want := range sent {
		compare(w, want, stored[w])
		delete(stored, w)
	}
	for w, got := range stored {
		compare(w, tally{}, got)
	}
	return result
}
