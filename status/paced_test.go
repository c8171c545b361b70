package status

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPassesAreQuickAtFirstAndThenTakeAFifth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pass = 300 * time.Millisecond
		source, began := newPaced(healthySite().add(nil, "a")), time.Now()
		passes := func(n int) time.Duration {
			for range n {
				if err := source.Devices(t.Context(), func(*Device) { time.Sleep(pass) }); err != nil {
					t.Fatal(err)
				}
			}
			return time.Since(began)
		}
		if took := passes(5); took != 5*pass {
			t.Errorf("a search of five letters took %v", took)
		}
		if share := float64(1000*pass) / float64(passes(995)); share < 0.19 || share > 0.21 {
			t.Errorf("endless passes took %.2f of the time", share)
		}
	})
}
