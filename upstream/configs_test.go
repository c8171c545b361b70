package upstream_test

import (
	"weir/configs"
	"weir/upstream"
)

// The tests set upstreams up from YAML, as users do. Package configs imports
// upstream, so only this external test package can hand them its parser.
func init() {
	upstream.FirstUpstreamOf = func(text string) (upstream.Spec, error) {
		cfg, err := configs.Parse("weir.yaml", []byte(text), configs.ForRun)
		if err != nil {
			return upstream.Spec{}, err
		}
		return cfg.Upstreams[0].Spec(), nil
	}
}
