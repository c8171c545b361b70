package configs_test

import (
	"os"
	"regexp"
	"testing"

	"weir/configs"
)

func TestTheManualsExamplesLoadAndAgree(t *testing.T) {
	page, err := os.ReadFile("../docs/config.md")
	if err != nil {
		t.Fatal(err)
	}
	example := func(syntax string) *configs.Config {
		block := regexp.MustCompile("(?s)```" + syntax + "\n(.*?)```").FindSubmatch(page)
		return parse(t, "weir."+syntax, string(block[1]), configs.ForRun)
	}
	equal(t, "TOML", example("toml"), example("yaml"))
}
