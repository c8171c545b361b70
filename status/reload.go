package status

import "slices"

// sinceReload returns a copy whose counts of trouble start at the last reload,
// so that advice which has been followed goes away, and comes back if it did not help.
func (s *Snapshot) sinceReload() *Snapshot {
	then := s.AtReload
	if then == nil {
		return s
	}
	since := *s
	since.Pipelines, since.Upstreams = slices.Clone(s.Pipelines), slices.Clone(s.Upstreams)
	since.Uptime -= then.Uptime
	deduct(&since.Broker.SessionsLost, then.Broker.SessionsLost)
	deduct(&since.Broker.IDGaps, then.Broker.IDGaps)
	deduct(&since.Broker.AtMostOnce, then.Broker.AtMostOnce)
	for i := range since.Pipelines {
		p := &since.Pipelines[i]
		if j := slices.IndexFunc(then.Pipelines, func(old Pipeline) bool { return old.Name == p.Name }); j >= 0 {
			p.deduct(&then.Pipelines[j])
		}
	}
	for i := range since.Upstreams {
		u := &since.Upstreams[i]
		if j := slices.IndexFunc(then.Upstreams, func(old Upstream) bool { return old.Name == u.Name }); j >= 0 {
			deduct(&u.Results.Dropped, then.Upstreams[j].Results.Dropped)
		}
	}
	return &since
}

// deduct leaves a pipeline that has had no message since as it was: the reload has not been put to the test.
func (p *Pipeline) deduct(then *Pipeline) {
	if p.Matched == then.Matched && p.Readings == then.Readings {
		return
	}
	deduct(&p.Matched, then.Matched)
	deduct(&p.TimeFallbacks, then.TimeFallbacks)
	deduct(&p.Readings.Received, then.Readings.Received)
	deduct(&p.Readings.Filtered, then.Readings.Filtered)
	deduct(&p.Readings.TooLate, then.Readings.TooLate)
	deduct(&p.Readings.Refused, then.Readings.Refused)
}

func deduct(count *uint64, earlier uint64) { *count -= min(*count, earlier) }
