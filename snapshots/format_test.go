package snapshots_test

import (
	"slices"
	"strings"
	"testing"

	"weir/internal/testing/fakedisk"
	"weir/snapshots"
)

// Wherever an upgrade is killed, the state opens whole. Once a Store is open, no power cut brings the old marker back.
func TestUpgradeSurvivesKills(t *testing.T) {
	for seed := range uint64(400) {
		disk := fakedisk.New(seed)
		check(t, smallState(t, disk).Close())
		check(t, disk.Rename("format-2", "format-1"))
		check(t, disk.Sync())

		disk.KillAt(1 + int(seed%20))
		_, _ = snapshots.OpenOn(disk, snapshots.Options{})
		if seed/20%2 == 0 {
			disk.Restart()
		} else {
			disk.PowerCut()
		}
		if got := reopened(t, disk); got != smallStateText {
			t.Fatalf("seed %d: the state is %s", seed, got)
		}
		disk.PowerCut()
		names, err := disk.List()
		check(t, err)
		markers := slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "format-") })
		if !slices.Equal(markers, []string{"format-2"}) {
			t.Fatalf("seed %d: the markers are %q", seed, markers)
		}
	}
}
