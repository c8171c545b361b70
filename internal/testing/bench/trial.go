package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A trial is one run. To the rig it is what testing.T is in a test.
type trial struct {
	dir          string
	onDevice     bool   // the state is to have a file system of its own,
	mountOptions string // which is mounted so
	cleanups     []func()
}

type failure string

func (*trial) Helper()                            {}
func (t *trial) Cleanup(f func())                 { t.cleanups = append(t.cleanups, f) }
func (*trial) Fatalf(format string, args ...any)  { panic(failure(fmt.Sprintf(format, args...))) }
func (t *trial) Skipf(format string, args ...any) { t.Fatalf(format, args...) }

func (t *trial) must(err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// write puts a file in the trial's directory, and returns its path.
func (t *trial) write(name, text string) string {
	path := filepath.Join(t.dir, name)
	t.must(os.MkdirAll(filepath.Dir(path), 0o700))
	t.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// attempt runs one trial and cleans up after it. A failure is reported, and the bench goes on.
func (b *bench) attempt(what string, run func(*trial)) {
	fmt.Fprintln(os.Stderr, "...", what)
	t := &trial{onDevice: b.onDevice, mountOptions: b.mountOptions}
	defer func() {
		for _, cleanup := range slices.Backward(t.cleanups) {
			cleanup()
		}
		switch cause := recover().(type) {
		case nil:
		case failure:
			b.failed = true
			fmt.Printf("FAILED: %s: %s\n", what, cause)
		default:
			panic(cause)
		}
	}()
	parent, err := filepath.Abs(b.dir)
	t.must(err)
	t.must(os.MkdirAll(parent, 0o700))
	t.dir, err = os.MkdirTemp(parent, "run-")
	t.must(err)
	t.Cleanup(func() { os.RemoveAll(t.dir) })
	run(t)
}

// interleave gives each program a turn in each round, so that a drifting machine affects them alike.
func (b *bench) interleave(programs []program, run func(*trial, program)) {
	for round := range b.runs {
		for _, p := range programs {
			b.attempt(fmt.Sprintf("%s, run %d of %d", p.name, round+1, b.runs), func(t *trial) { run(t, p) })
		}
	}
}
