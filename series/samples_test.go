package series

import (
	"testing"

	"weir/stream"
)

func TestASeriesStaysSmallAndKeepsItsGap(t *testing.T) {
	var s Series
	for time := stream.Time(0); time < 100_000; time++ {
		if time < 500 || time >= 2000 {
			s.Insert(sample{Time: time, Value: float64(time)}, time, 1000)
		}
	}
	n, known := s.Around(1000)
	if _, forgotten := s.Around(5000); !known || n.Before.Time != 499 || n.After.Time != 2000 || forgotten || len(s.points) > 100 {
		t.Errorf("%d samples; around the gap: %+v, %v", len(s.points), n, known)
	}
}
