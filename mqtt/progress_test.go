package mqtt

import (
	"slices"
	"testing"
)

// Format 1: a subscription, a clear, receipts for the ids 7 and 8 and for 300, and two reuses.
const format1Progress = "s\x2f" + `{"session":"tcp://broker me","filters":["a/#"]}` + "c" +
	"r\x07\x00\x02" + "\x01\x00\x02\x00" + "\x03\x00\x04\x01" + "r\x2c\x01\x01" + "\x05\x00\x06\x00" + "u\x02"

// A subscription, receipts for 7 and 8, a broker with version 5, a doubt, and 8 unconfirmed at the end of a batch.
const storedProgress = "s\x43" + `{"session":"tcp://broker me","filters":["a/#"],"confirmed":["a/#"]}` +
	"r\x07\x00\x02" + "\x01\x00\x02\x00" + "\x03\x00\x04\x01" + "h\x02\x00" + "d\x01" + "w\x08\x00\x03\x00\x04\x01" + "e\x08\x00"

func TestProgressOfFormat1IsRestored(t *testing.T) {
	h := newHarness(t, []byte(format1Progress))
	got := slices.Collect(h.saved.receipts.all())
	if want := []receipt{{7, 0x20001}, {8, 0x1040003}, {300, 0x60005}}; !slices.Equal(got, want) || !h.saved.habits.idsTell() {
		t.Errorf("the receipts are %v, and the habits %b", got, h.saved.habits)
	}
	if held := h.saved.held; held.Session != "tcp://broker me" || !slices.Equal(held.Filters, []string{"a/#"}) {
		t.Errorf("the subscription is %+v", held)
	}
	if newHarness(t, []byte(format1Progress), []byte("u\x03")).saved.habits.idsTell() {
		t.Error("three reuses were forgotten")
	}
}

func TestProgressKeepsItsStoredForm(t *testing.T) {
	h := newHarness(t, []byte(storedProgress))
	if want := []awaited{{receipt: receipt{8, 0x1040003}, endsBatch: true}}; !slices.Equal(h.saved.unconfirmed.list, want) || h.saved.habits != hasVersion5 {
		t.Errorf("it is read as %+v", h.saved)
	}
	if written := string(h.AppendProgress(nil, true)); written != storedProgress {
		t.Errorf("it is written again as %q", written)
	}
}

func TestProgressThatEndsInsideAnEntryIsRefused(t *testing.T) {
	entryEnds := []int{0, 49, 50, 62, 70}
	for size := range len(format1Progress) {
		err := newHarness(t).Restore([]byte(format1Progress[:size]))
		if whole := slices.Contains(entryEnds, size); whole != (err == nil) {
			t.Errorf("the first %d bytes: %v", size, err)
		}
	}
}
