package status

import (
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig/browser"
)

const alarmMarkup = `<img src=x onerror="window.ran=1">`

func alarmedSite() *site {
	s := healthySite()
	s.snapshot.Pipelines[0].Alarms = []Alarm{
		{Name: "dead", Severity: "warning", Raised: 5000, Listed: []Raised{{Key: "f2", Since: noon.Add(-time.Hour), Message: alarmMarkup}}},
		{Name: "warm", Severity: "critical", Raised: 1, Listed: []Raised{{Key: "f1", Since: noon.Add(-time.Minute), Message: "f1 is at 9.1"}}},
		{Name: "wet", Severity: "warning", Listed: []Raised{}},
	}
	return s
}

func TestRaisedAlarmsAreShownAndLeaveWeirHealthy(t *testing.T) {
	s := alarmedSite()
	shown := strings.Join(strings.Fields(overview(t, s).Text(100, nil)), " ") + "\n" + metricsText(s)
	for _, want := range []string{
		"1h5m: healthy", "warm critical env f1 2026-01-01 11:59:00Z f1 is at 9.1", "and 4,999 more",
		`weir_alarms_raised{pipeline="env",alarm="dead",severity="warning"} 5000`,
		`weir_alarms_raised{pipeline="env",alarm="wet",severity="warning"} 0`,
		`weir_alarm_since_timestamp_seconds{pipeline="env",alarm="warm",key="f1"} 1767268740`,
	} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q is not in\n%s", want, shown)
		}
	}
}

func TestThePageListsRaisedAlarms(t *testing.T) {
	b := browser.Open(t, "http://"+serve(t, alarmedSite(), "").Address, 360)
	for _, want := range []string{"f1 is at 9.1", "since 2026-01-01 11:59:00", alarmMarkup, "dead is raised for 4,999 more."} {
		b.AwaitText("#alarms", want)
	}
	b.Await(`!window.ran && document.documentElement.scrollWidth <= 360`)
}
