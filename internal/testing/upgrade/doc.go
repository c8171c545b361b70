// Package upgrade tests that what a release stored opens whole, and goes on to the right totals.
//
// A gateway, north, runs a job of every kind over a seeded feed. Its upstreams go down, and halfway
// through it is upgraded. Another gateway, south, runs the whole feed, and both send accumulators to a hub.
// Each archive in testdata holds what one release left behind:
//
//	stopped/         north's state after a clean stop, with results waiting
//	killed/          the same after a kill: a checkpoint, and a journal of the last messages
//	north.savepoint  the same as a savepoint
//	north.json       what north's upstreams had taken before they went down
//	south.json       all of south's messages of accumulators
//	hub/             the hub's state, after it has closed its windows without north
//	hub.json         what the hub's database had taken
//
// The archives hold the feed's first half and the jobs' settings, so neither may change.
//
// An archive is written by the release itself, with
//
//	go test ./internal/testing/upgrade -run Record -record
//
// For format-1.zip, that was commit a75f81a with this folder copied in, and two of its names changed:
//
//	sed -i 's,weir/stream,weir/results,; s/stream\./results./g; s/Value\.Float()/Value/' *_test.go
package upgrade
