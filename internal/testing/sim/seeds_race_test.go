//go:build race

package sim

// The race detector makes a seed ten times as slow, and the simulation has one goroutine.
const defaultSeeds = 160
