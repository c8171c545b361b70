package footprint

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	for _, tc := range []struct {
		name, high, max string
		want            int64
	}{
		{"no limit", "max\n", "max\n", 0},
		{"MemoryMax", "max\n", "1000\n", 1000},
		{"the lower of the two", "800\n", "1000\n", 800},
	} {
		root := t.TempDir()
		if err := os.CopyFS(root, fstest.MapFS{
			"proc/self/cgroup": {Data: []byte("1:cpu:/other\n0::/system.slice/weir.service\n")},
			"sys/fs/cgroup/system.slice/weir.service/memory.high": {Data: []byte(tc.high)},
			"sys/fs/cgroup/system.slice/weir.service/memory.max":  {Data: []byte(tc.max)},
		}); err != nil {
			t.Fatal(err)
		}
		if got := cgroupLimit(root); got != tc.want {
			t.Errorf("%s: got %d, want %d", tc.name, got, tc.want)
		}
	}
}

func TestRuntimeLimit(t *testing.T) {
	const mib = 1 << 20
	for _, tc := range []struct {
		name                     string
		size, live, cgroup, want int64
	}{
		{"no limit", 0, 50 * mib, 0, math.MaxInt64},
		{"just under the ceiling", 128 * mib, 50 * mib, 256 * mib, 120 * mib},
		{"a heap that does not fit", 128 * mib, 120 * mib, 256 * mib, 147 * mib},
		{"never past the cgroup", 128 * mib, 200 * mib, 256 * mib, 192 * mib},
		{"the cgroup alone", 0, 0, 256 * mib, 192 * mib},
	} {
		if got := runtimeLimit(tc.size, tc.live, tc.cgroup); got != tc.want {
			t.Errorf("%s: got %d, want %d", tc.name, got, tc.want)
		}
	}
}

// Most of weir's resident size is its own code, and one method called by reflection keeps a quarter more of it.
func TestTheLinkerCanRemoveUnusedMethods(t *testing.T) {
	links, err := exec.Command("go", "build", "-ldflags=-dumpdep", "-o", os.DevNull, "weir/cmd/weir").CombinedOutput()
	if err != nil || !bytes.Contains(links, []byte("main.main")) {
		t.Fatalf("%v: %.1000s", err, links)
	}
	for line := range bytes.Lines(links) {
		if bytes.Contains(line, []byte("<ReflectMethod>")) {
			t.Fatalf("a method is called by reflection: %s", line)
		}
	}
}
