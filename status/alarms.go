package status

import (
	"time"

	"weir/stream"
)

// shownAlarms is how many raised alarms a terminal gets.
const shownAlarms = 20

// Alarm is one of a pipeline's alarms. A raised alarm is news about the site, and leaves weir healthy.
type Alarm struct {
	Name     string   `json:"name"`
	Severity string   `json:"severity"`
	Raised   int      `json:"raised"` // for how many devices or keys
	Listed   []Raised `json:"listed"` // the first of those, by name
}

// Raised is a device or a key for which an alarm stands.
type Raised struct {
	Key     string    `json:"key"` // the values of its labels, as a device is named
	Since   time.Time `json:"since"`
	Time    time.Time `json:"time"` // when it had held for long enough
	Message string    `json:"message"`
}

func (m *meter) alarms(p *Pipeline) {
	for _, a := range p.Alarms {
		m.add(sample{family: "alarms_raised", kind: "gauge", help: "Devices or keys for which the alarm is raised.", value: float64(a.Raised),
			detail: stream.Label{Name: "alarm", Value: a.Name}, cause: stream.Label{Name: "severity", Value: a.Severity}})
	}
}

// raisedSamples has a sample for each key that is listed, which bounds how many series there are.
func raisedSamples(s *Snapshot) (samples []sample) {
	for _, p := range s.Pipelines {
		for _, a := range p.Alarms {
			taken := map[string]bool{} // two keys may print alike, and Prometheus takes a series once
			for _, r := range a.Listed {
				key := Printable(r.Key)
				if taken[key] {
					continue
				}
				taken[key] = true
				samples = append(samples, sample{
					family: "alarm_since_timestamp_seconds", kind: "gauge", help: "When a raised alarm's condition began to hold.",
					owner: stream.Label{Name: "pipeline", Value: p.Name}, detail: stream.Label{Name: "alarm", Value: a.Name},
					cause: stream.Label{Name: "key", Value: key}, value: float64(r.Since.UnixMilli()) / 1000,
				})
			}
		}
	}
	return samples
}

func (s *screen) alarms(now *Snapshot) {
	rows, defined, raised := [][]string{{"RAISED", "SEVERITY", "PIPELINE", "FOR", "SINCE", "MESSAGE"}}, 0, 0
	for _, p := range now.Pipelines {
		for _, a := range p.Alarms {
			defined, raised = defined+1, raised+a.Raised
		}
	}
	// Each alarm gets a row before any gets a second, so that a storm of one hides no other.
	for turn := range shownAlarms {
		for _, p := range now.Pipelines {
			for _, a := range p.Alarms {
				if turn < len(a.Listed) && len(rows) <= shownAlarms {
					r := a.Listed[turn]
					rows = append(rows, []string{a.Name, a.Severity, p.Name, shorten(r.Key, 32), clock(r.Since), shorten(r.Message, 80)})
				}
			}
		}
	}
	s.table(rows)
	switch more := raised - (len(rows) - 1); {
	case more > 0:
		s.line("and %s more", count(more))
	case raised == 0 && defined > 0:
		s.line("")
		s.line("No alarm is raised.")
	}
}
