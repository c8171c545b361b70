package pipeline

import (
	"fmt"
	"testing"
	"time"

	"weir/stream"
)

func TestStreaksGrowWhileMoreTopicsAreRefusedThanFit(t *testing.T) {
	s, now := streaks{}, stream.Running(0)
	for range 3 {
		for topic := range 50 * streaksKept {
			now = now.Add(time.Second)
			s.extend(fmt.Append(nil, topic), "", Refusal{}, now)
		}
	}
	if len(s) > streaksKept || s["0"].Messages != 3 {
		t.Errorf("%d streaks, and the first is %+v", len(s), s["0"])
	}
}

func TestOldStraysMakeRoomForADevice(t *testing.T) {
	s, now := streaks{}, stream.Running(0)
	for topic := range streaksKept {
		s.extend(fmt.Append(nil, topic), "", Refusal{}, now)
	}
	device := []byte("a topic that is too long for a buffer on the stack")
	for range 5 {
		now = now.Add(2 * strayAfter)
		s.extend(device, "", Refusal{}, now)
	}
	if got := s[string(device)]; got == nil || got.Messages != 5 || got.LongestPause != 2*strayAfter {
		t.Errorf("the streak is %+v", got)
	}
	if allocations := testing.AllocsPerRun(10, func() { s.end(device) }); allocations > 0 || s[string(device)] != nil {
		t.Errorf("ending it allocates %v times, and leaves %+v", allocations, s[string(device)])
	}
}
