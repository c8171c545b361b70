package alarms_test

import (
	"testing"

	"weir/configs"
	"weir/lookup"
)

func TestALookupGivesLimitsAndLabelsAndListsWhoShouldSpeak(t *testing.T) {
	listing := func(rows string) configs.Job {
		job := jobOf(t, `window: {type: count, size: 1}, fields: [t], `+only(`{name: warm, raise: "t > limit"}`, `{name: peak, watch: results, raise: "t_max > 0"}`, dead))
		l := &configs.Lookup{By: []string{"device"}, Labels: []string{"store"}, Values: []string{"limit"}}
		var err error
		l.Table, err = lookup.Read([]byte("device,store,limit\n"+rows), lookup.Columns{By: l.By, Labels: l.Labels, Values: l.Values})
		must(t, err)
		job.Pipelines[0].Lookup, job.Pipelines[0].Alarms[1].Raise = l, "t_max > limit"
		return job
	}
	eitherWay(t, only(warm), func(s *site) {
		s.adopt(listing("a,north,8\nb,north,10\nc,south,8\nd,south,8\n"))
		s.send("a", 0, hot)
		s.send("b", 0, hot)
		s.waitUntil(minute)
		s.expect("a north peak raised 0s since 0s t_max=9 limit=8", "a north warm raised 0s since 0s t=9 limit=8")
		s.send("a", minute, hot)
		s.send("b", minute, hot)
		s.waitUntil(10*minute + second)
		s.expect("c south dead raised 10m0s since 0s", "d south dead raised 10m0s since 0s")
		s.send("c", s.running, cool)
		s.expect("c south dead cleared 10m1s since 10m1s")
		s.adopt(listing("a,north,8\nb,west,10\nc,south,8\ne,south,8\n"))
		s.expect("d south dead cleared 10m1s since 10m1s as its row in the lookup was changed or removed")
		s.waitUntil(hour)
		s.expect("a north dead raised 11m0s since 1m0s", "b west dead raised 20m1s since 10m1s",
			"c south dead raised 20m1s since 10m1s", "e south dead raised 20m1s since 10m1s")
	})
}
