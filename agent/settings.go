package agent

import (
	"cmp"
	"slices"
	"time"

	"weir/configs"
	"weir/mqtt/topics"
	"weir/pipeline"
	"weir/stream"
)

// settings is the part of a config that decides the results. It is stored with the state, as JSON,
// so that recovery makes the same results again even if the file has been edited since.
type settings struct {
	Identity    Identity           `json:"identity"`
	Origin      string             `json:"origin"` // names this state to a hub
	Pipelines   []configs.Pipeline `json:"pipelines"`
	Needs       []configs.Needs    `json:"needs"`
	Limits      configs.Limits     `json:"limits"`
	StateTTL    configs.Duration   `json:"state_ttl"`
	MemoryLimit configs.Size       `json:"memory_limit"`
	Tags        []configs.Tag      `json:"tags"`
	Upstreams   []string           `json:"upstreams"`
}

func settingsOf(cfg *configs.Config, id Identity, origin string) settings {
	s := settings{
		Identity: id, Origin: origin, Pipelines: cfg.Pipelines, Needs: make([]configs.Needs, len(cfg.Pipelines)),
		Limits: cfg.Limits, StateTTL: cfg.StateTTL, MemoryLimit: cfg.MemoryLimit, Tags: cfg.Tags,
	}
	if cfg.AddsHostTag() {
		s.Tags = append(slices.Clone(cfg.Tags), configs.Tag{Name: configs.HostTag, Value: id.Host})
	}
	for i := range cfg.Upstreams {
		u := &cfg.Upstreams[i]
		s.Upstreams = append(s.Upstreams, u.Name)
		for j := range cfg.Pipelines {
			if cfg.Pipelines[j].SendsTo(u.Name) {
				s.Needs[j].Increments = s.Needs[j].Increments || u.Needs().Increments
				s.Needs[j].Accumulators = s.Needs[j].Accumulators || u.Needs().Accumulators
			}
		}
	}
	return s
}

func (s *settings) core() pipeline.Settings {
	return pipeline.Settings{
		Pipelines: s.Pipelines, Needs: s.Needs, Limits: s.Limits, Origin: s.Origin, Tags: s.labels(),
		StateTTL: time.Duration(s.StateTTL), MemoryLimit: int64(s.MemoryLimit),
	}
}

func (s *settings) labels() []stream.Label {
	var labels []stream.Label
	for _, t := range s.Tags {
		if t.Value != "" {
			labels = append(labels, stream.Label(t))
		}
	}
	slices.SortFunc(labels, func(a, b stream.Label) int { return cmp.Compare(a.Name, b.Name) })
	return labels
}

// Filters returns the MQTT filters that a config's pipelines need.
func Filters(cfg *configs.Config) []string {
	var patterns []topics.Pattern
	for i := range cfg.Pipelines {
		patterns = append(patterns, cfg.Pipelines[i].Patterns()...)
	}
	return topics.Cover(patterns)
}
