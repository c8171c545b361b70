package e2e

import (
	"testing"

	"weir/internal/testing/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	cases := conformance.Cases(t)
	for _, c := range cases {
		out, _ := weir(t, 0, "", "replay", "--config", c.Config, "--output", "json", c.Input)
		if err := c.Compare([]byte(out)); err != nil {
			t.Error(err)
		}
		if c.Compare(nil) == nil {
			t.Errorf("%s passes with no output", c.Name)
		}
	}
	t.Logf("%d cases", len(cases))
}
