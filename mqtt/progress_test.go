package mqtt

import (
	"slices"
	"testing"
)

// Format 1: a subscription, a clear, receipts for the ids 7 and 8 and for 300, and two reuses.
const storedProgress = "s\x2f" + `{"session":"tcp://broker me","filters":["a/#"]}` + "c" +
	"r\x07\x00\x02" + "\x01\x00\x02\x00" + "\x03\x00\x04\x01" + "r\x2c\x01\x01" + "\x05\x00\x06\x00" + "u\x02"

func TestProgressKeepsItsStoredForm(t *testing.T) {
	h := newHarness(t, []byte(storedProgress))
	var got []receipt
	for i := range h.receipts.count {
		got = append(got, h.receipts.at(i))
	}
	want := []receipt{{7, [2]uint16{1, 2}}, {8, [2]uint16{3, 0x104}}, {300, [2]uint16{5, 6}}}
	if !slices.Equal(got, want) || h.receipts.reuses != 2 {
		t.Errorf("the receipts are %v, with %d reuses", got, h.receipts.reuses)
	}
	if h.held.Session != "tcp://broker me" || !slices.Equal(h.held.Filters, []string{"a/#"}) {
		t.Errorf("the subscription is %+v", h.held)
	}
	if written := string(h.AppendProgress(nil, true)); written != storedProgress {
		t.Errorf("it is written again as %q", written)
	}
}

func TestProgressThatEndsInsideAnEntryIsRefused(t *testing.T) {
	entryEnds := []int{0, 49, 50, 62, 70}
	for size := range len(storedProgress) {
		err := newHarness(t).Restore([]byte(storedProgress[:size]))
		if whole := slices.Contains(entryEnds, size); whole != (err == nil) {
			t.Errorf("the first %d bytes: %v", size, err)
		}
	}
}
