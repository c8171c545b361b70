package configs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"weir/snapshots"
)

// Queues describes the upstreams as the outbox knows them, but for their IDs. Outbox.PlanEdit takes them.
func (cfg *Config) Queues() []snapshots.Upstream {
	queues := make([]snapshots.Upstream, len(cfg.Upstreams))
	for i := range cfg.Upstreams {
		u := &cfg.Upstreams[i]
		queues[i] = snapshots.Upstream{Name: u.Name, Kind: u.Type, Address: u.place(), Writes: u.writes()}
		for k := range cfg.Pipelines {
			if p := &cfg.Pipelines[k]; p.SendsTo(u.Name) || len(p.AlarmsFor(u.Name)) > 0 {
				queues[i].Pipelines = append(queues[i].Pipelines, p.Name)
			}
		}
	}
	return queues
}

// place is a digest of where u writes, since a URL may hold a secret.
func (u *Upstream) place() string {
	where := []string{u.Type, u.URL, u.Database, u.RetentionPolicy, u.Org, u.Bucket, u.Topic, u.Prefix, u.Format}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Concat(where, u.Brokers)))
	return hex.EncodeToString(digest[:8])
}

func (u *Upstream) writes() snapshots.Writes {
	switch needs := u.Needs(); {
	case needs.Accumulators:
		return snapshots.Merges
	case needs.Increments:
		return snapshots.Parts
	case u.Type == ToInfluxDB || u.Format == "line":
		return snapshots.Overwrites
	}
	return snapshots.Messages
}
