package agent

import (
	"weir/configs"
	"weir/mqtt/topics"
	"weir/pipeline"
	"weir/snapshots"
)

// settings is all that decides the results, and where they go. It is stored with the state, as JSON.
type settings struct {
	Identity Identity `json:"identity"`
	Origin   string   `json:"origin"` // names this state to a hub
	configs.Job
	Upstreams []string `json:"upstreams"`
	// Queues are the same upstreams, in order, each with the ID that outlives its name. Format 1 has none.
	Queues    []snapshots.Upstream `json:"queues,omitempty"`
	Audiences audiences            `json:"audiences,omitzero"`
}

func settingsOf(cfg *configs.Config, id Identity, origin string) settings {
	s := settings{Identity: id, Origin: origin, Job: cfg.Job(id.Host), Queues: cfg.Queues()}
	for i := range cfg.Upstreams {
		s.Upstreams = append(s.Upstreams, cfg.Upstreams[i].Name)
	}
	return s
}

func (s *settings) graph() (pipeline.Spec, error) {
	spec, err := s.Graph(s.Origin)
	s.Audiences.announce(spec)
	return spec, err
}

// Filters returns the MQTT filters that a config's pipelines need.
func Filters(cfg *configs.Config) []string {
	var patterns []topics.Pattern
	for i := range cfg.Pipelines {
		patterns = append(patterns, cfg.Pipelines[i].Patterns()...)
	}
	return topics.Cover(patterns)
}
