// Package rig runs real servers for tests and benchmarks.
//
// Each server listens on loopback, keeps its data in a temporary directory,
// reports no usage to its makers, and dies with the process that started it.
// The package imports nothing of weir's, so any test may use it.
package rig

import (
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"time"
)

// T is the part of testing.T that the rig needs, so that a program can supply it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// A Skipper is a T that can be skipped.
type Skipper interface {
	T
	Skipf(format string, args ...any)
}

// patience bounds every wait. It is long because a pass never depends on speed.
const patience = 60 * time.Second

// Shared returns a path in the reference data, which $WEIR_SHARED names.
// Without the data the test is skipped, or fails if CI=true.
func Shared(t Skipper, elem ...string) string {
	t.Helper()
	root := os.Getenv("WEIR_SHARED")
	if root == "" {
		const why = "WEIR_SHARED is not set; point it at the directory of reference data"
		if os.Getenv("CI") == "true" {
			t.Fatalf(why)
		}
		t.Skipf(why)
	}
	path := filepath.Join(append([]string{root}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("WEIR_SHARED lacks a file that this test needs: %v", err)
	}
	return path
}

// Eventually polls until done returns true, and fails the test if that takes a minute.
func Eventually(t T, what string, done func() bool) {
	t.Helper()
	if !poll(done) {
		t.Fatalf("waited %v for %s", patience, what)
	}
}

func poll(done func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// FreePort returns a loopback TCP port that stays the test's own, even while nothing listens on it.
func FreePort(t T) int {
	t.Helper()
	loopback := net.IPv4(127, 0, 0, 1)
	for range 1000 {
		// Below the range that the kernel gives to outgoing connections.
		port := 12000 + rand.IntN(20000)
		// Holding the same UDP port keeps the rigs of other test processes off it.
		claim, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback, Port: port})
		if err != nil {
			continue
		}
		probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback, Port: port})
		if err != nil {
			claim.Close()
			continue
		}
		probe.Close()
		t.Cleanup(func() { claim.Close() })
		return port
	}
	t.Fatalf("found no free loopback port")
	return 0
}

func tempDir(t T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "weir-rig-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("rig: %v", err)
	}
}
