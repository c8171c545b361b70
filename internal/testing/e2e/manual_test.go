package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"weir/internal/testing/rig"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheReadmeShowsWhatReplayPrints(t *testing.T) {
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```.*?<<END\n(.*?)END\n(.*?)```").FindStringSubmatch(read(t, filepath.Join(rig.Root(t), "README.md")))
	if example == nil {
		t.Fatal("the README has no example")
	}
	config := write(t, filepath.Join(t.TempDir(), "weir.yaml"), example[1])
	weir(t, 0, "", "check", "-c", config)
	if out, _ := weir(t, 0, example[2], "replay", "-c", config, "-"); out != example[3] {
		t.Errorf("replay prints:\n%s", out)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	top, _ := filepath.Glob(filepath.Join(rig.Root(t), "*.md"))
	pages, _ := filepath.Glob(filepath.Join(rig.Root(t), "docs", "*.md"))
	links, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^a-z0-9 _#\n-]`)
	for _, page := range append(top, pages...) {
		for _, link := range links.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" {
				anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(read(t, target)), ""), " ", "-")
				if !strings.Contains(anchors, "#-"+link[2]+"\n") {
					t.Errorf("%s: %s has no heading %s", page, target, link[2])
				}
			}
		}
	}
}
