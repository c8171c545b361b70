package footprint

import (
	"slices"
	"testing"
)

func TestOnlyWhatTheFileCanGiveBackIsReleased(t *testing.T) {
	const unchanged = "Rss: 8 kB\nAnonymous: 0 kB\nSwap: 0 kB\n"
	smaps := "1000-3000 r-xp 00000000 fe:00 7   /opt/my weir\n" + unchanged +
		"3000-4000 r--p 00002000 fe:00 7   /opt/my weir\nAnonymous: 4 kB\nSwap: 0 kB\n" +
		"4000-5000 r--p 00003000 fe:00 7   /opt/my weir\nAnonymous: 0 kB\nSwap: 4 kB\n" +
		"5000-6000 rw-p 00004000 fe:00 7   /opt/my weir\n" + unchanged +
		"6000-7000 r--s 00000000 fe:00 8   /var/lib/weir/state.db\n" + unchanged +
		"7000-8000 r--p 00000000 00:00 0\n" + unchanged
	if got := unchangedRanges(smaps, "/opt/my weir"); !slices.Equal(got, []addressRange{{0x1000, 0x3000}}) {
		t.Errorf("got %x", got)
	}
}
