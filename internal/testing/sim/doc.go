// Package sim runs the real agent on a fake clock, disk, broker and upstream, through seeded faults.
//
// Every choice comes from the seed, so a failure is replayed with
//
//	go test ./internal/testing/sim -run Simulation -first SEED -seeds 1
//
// The faults are kills and power cuts at any write or sync (recovery's and a checkpoint's too), a full
// disk, failed writes, dropped links, lost acknowledgements, upstream outages, lost replies, reloads and
// steps of the gateway's clock. The broker keeps its session, as the guarantee requires, and each seed gives it
// the habits of some real one. Some of them share the power cuts, and roll back.
package sim
