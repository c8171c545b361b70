package agent

import (
	"cmp"
	"slices"
	"strings"

	"weir/alarms"
	"weir/placeholders"
	"weir/status"
	"weir/stream"
)

func (m *monitor) describeAlarms(pipeline int) []status.Alarm {
	described := []status.Alarm{}
	for _, a := range m.graph.Alarms(pipeline) {
		alarm := status.Alarm{Name: a.Name, Severity: a.Severity, Raised: a.Raised, Listed: []status.Raised{}}
		for i := range a.Listed {
			r := &a.Listed[i]
			var key []string
			for _, label := range r.Key {
				key = append(key, label.Value)
			}
			alarm.Listed = append(alarm.Listed, status.Raised{
				Key: strings.Join(key, "/"), Since: r.Event.Since.UTC(), Time: r.Point.UTC(), Message: placeholders.Sentence(r),
			})
		}
		described = append(described, alarm)
	}
	return described
}

// describeEpisodes has the latest that history still holds. A plot picks those in its span.
func (m *monitor) describeEpisodes(pipeline int, device string) (described []status.Episode) {
	const most = 1000
	episodes := m.graph.Episodes(pipeline, device, -stream.Forever, stream.Forever)
	slices.SortStableFunc(episodes, func(a, b alarms.Episode) int {
		return cmp.Compare(cmp.Or(a.Cleared, stream.Forever), cmp.Or(b.Cleared, stream.Forever))
	})
	for _, e := range episodes[max(len(episodes)-most, 0):] {
		described = append(described, status.Episode{Name: e.Alarm, Severity: e.Severity, From: e.Raised.UTC(), To: timeOrZero(e.Cleared)})
	}
	return described
}
