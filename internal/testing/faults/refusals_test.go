//go:build faults

package faults

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"weir/internal/testing/rig"
)

// These rows show what only a real server can: how it refuses, and what it loses.
func TestReceivers(t *testing.T) {
	for _, row := range []struct {
		name string
		open func(*site) peer
	}{
		{"InfluxDB with a field type conflict", toAConflict},
		{"VictoriaMetrics killed", toAKilledVictoriaMetrics},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			p := row.open(s)
			s.join()
			s.sendFor(200, 3*second)
			p.down()
			s.sendFor(200, 2*second)
			p.up()
			s.settle()
			s.expectAllAt(p)
		})
	}
}

// A second database has the count as a float, so it refuses every line until that is dropped. weir is killed meanwhile.
func toAConflict(s *site) peer {
	database := rig.Influx(s)
	line := fmt.Sprintf("env,device=old serial_count=0.5 %d", int64(epochMillis)*1e6)
	response, err := http.Post(database.URL+"/write?db="+rig.Database, "text/plain", strings.NewReader(line))
	must(s.T, err)
	response.Body.Close()
	s.addUpstream(`{name: strict, type: influxdb, url: %q, database: %s}`, database.URL, rig.Database)
	return peer{
		down: func() {
			s.agent.AwaitLog("field type conflict")
			s.killRepeatedly(6, func() { s.sendSecond(50) })
		},
		up: func() { database.Query("DROP MEASUREMENT env") },
		stored: func() map[window]tally {
			usual := s.database
			defer func() { s.database = usual }()
			s.database = database
			return s.inInflux()
		},
	}
}

func toAKilledVictoriaMetrics(s *site) peer {
	server := rig.VictoriaMetrics(s)
	p := victoriaMetricsAt(s, server)
	p.down = func() { server.Kill() }
	return p
}
