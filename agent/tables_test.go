package agent_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// scaled multiplies each reading by its device's factor, from a file that it writes.
func scaled(t *testing.T, rows string) (config, path string) {
	path = filepath.Join(t.TempDir(), "factors.csv")
	must(t, os.WriteFile(path, []byte("device,factor\n"+rows), 0o600))
	own := fmt.Sprintf(`lookup: {file: %q, by: [device], values: [factor]}, fields: [{name: v, expr: "v * factor"}]`, path)
	return strings.Replace(usual, "fields: [v]", own, 1), path
}

func TestRecoveryStepsTheJournalWithTheTablesThatWereInForce(t *testing.T) {
	for seed := range uint64(8) {
		tens, _ := scaled(t, "a,10\n")
		hundreds, _ := scaled(t, "a,100\n")
		thousands, _ := scaled(t, "a,1000\n")
		g := newGateway(t, seed, tens)
		if seed%2 == 0 {
			must(t, g.Checkpoint())
		}
		g.send("a", 0, 1)
		g.step()
		must(t, g.Reconfigure(g.parse(hundreds)))
		g.send("a", 1, 2)
		g.step()
		g.cutPower(thousands)
		g.send("a", 2, 3)
		g.step()
		g.cutPower(usual) // with no lookup at all
		g.send("a", 10, 0)
		g.step()
		g.expect(4, "sums a 0s final v_sum=3210")
	}
}

func TestATableIsWrittenOnceAndRemovedWhenNothingNamesIt(t *testing.T) {
	var rows strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&rows, "%x,%d\n", rand.Uint64(), i)
	}
	large, _ := scaled(t, rows.String()+"a,1\n")
	g := newGateway(t, 1, large)
	stored := func() (size int) {
		must(t, g.Store.Scan([]byte("l"), []byte("m"), func(_, piece []byte) bool {
			size += len(piece)
			return true
		}))
		return size
	}
	size, before := stored(), int(g.Store.Stats().BytesWritten)
	for i := range 20 {
		g.send("a", i, 1)
		g.step()
		must(t, g.Checkpoint())
		must(t, g.Reconfigure(g.parse(large)))
	}
	if written := int(g.Store.Stats().BytesWritten) - before; size < 400_000 || written > size/2 {
		t.Errorf("with a table of %d bytes, 20 checkpoints and reloads wrote %d", size, written)
	}
	must(t, g.Reconfigure(g.parse(usual)))
	must(t, g.Checkpoint())
	must(t, g.Checkpoint())
	g.cutPower(usual)
	if left := stored(); left > 0 {
		t.Errorf("%d bytes are left of a table that is no longer in use", left)
	}
}
