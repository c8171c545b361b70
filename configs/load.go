package configs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Purpose says which sections the caller will use. In the others, a variable or
// a secret that this machine lacks is no mistake.
type Purpose int

// What a config is loaded for.
const (
	ForRun      Purpose = iota // everything
	ForReplay                  // pipelines; a tag whose variable is unset is left out
	ForStatus                  // state_dir and status; the other sections are not even read
	ForBackfill                // pipelines, tags and upstreams, for replay --send
)

func (p Purpose) uses(section string) bool {
	switch p {
	case ForReplay:
		return section == "pipelines" || section == "limits" || section == "state_ttl"
	case ForBackfill:
		return ForReplay.uses(section) || section == "upstreams" || section == "tags"
	case ForStatus:
		return section == "state_dir" || section == "status"
	}
	return true
}

// loader gathers what one Load finds.
type loader struct {
	name     string
	purpose  Purpose
	flags    *pflag.FlagSet // nil if the files alone count, without flags or WEIR_ variables
	problems []Problem
	failed   map[string]bool // keys with a mistake
	unusable []string        // unused sections that lack a variable or a file
	secrets  []string

	onChoices func(path string, choices []string) // how the schema learns what a key allows
}

// Load reads a file, then those in the conf.d beside it, and then the WEIR_ variables. Its error is a *Problems.
func Load(path string, purpose Purpose) (*Config, error) {
	return LoadWithFlags(path, purpose, new(pflag.FlagSet))
}

// LoadWithFlags is Load with one more layer: the string flags that are named for a key, as --mqtt-url is for mqtt.url.
func LoadWithFlags(path string, purpose Purpose, flags *pflag.FlagSet) (*Config, error) {
	l := &loader{name: path, purpose: purpose, flags: flags, failed: map[string]bool{}}
	var documents []*node
	for _, name := range append([]string{path}, l.dropIns()...) {
		text, err := readAtMost(name, maxFileSize+1)
		if err != nil {
			l.problems = append(l.problems, Problem{File: name,
				Message: fmt.Sprintf("the file cannot be read (%v); check its name, and that this user may read it", withoutPath(err))})
			documents = append(documents, nil)
			continue
		}
		documents = append(documents, l.read(name, text))
	}
	return l.load(documents)
}

// Parse is Load for text in memory, with no other layer. The name's extension gives the format.
func Parse(name string, text []byte, purpose Purpose) (*Config, error) {
	l := &loader{name: name, purpose: purpose, failed: map[string]bool{}}
	return l.load([]*node{l.read(name, text)})
}

// dropIns lists the config files of conf.d in name order, less editors' and package managers' leftovers.
func (l *loader) dropIns() []string {
	dir := l.besideConfig("conf.d")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.problems = append(l.problems, Problem{File: dir,
			Message: fmt.Sprintf("the directory cannot be read (%v); check that this user may read it", withoutPath(err))})
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && parserFor(formatOf(entry.Name())) != nil {
			names = append(names, filepath.Join(dir, entry.Name()))
		}
	}
	return names
}

func (l *loader) besideConfig(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(l.name), path)
}

func (l *loader) load(documents []*node) (*Config, error) {
	if slices.Contains(documents, nil) {
		return nil, l.report()
	}
	root, overrides := l.layer(documents)
	c := l.checker(root)
	config := &Config{Overrides: overrides}
	c.decode(reflect.ValueOf(config).Elem())
	for _, section := range l.unusable {
		c.at(section).mute()
	}
	config.check(c)
	if len(l.problems) > 0 {
		return nil, l.report()
	}
	return config, nil
}

// layer merges the documents, the variables and the flags into one tree.
func (l *loader) layer(documents []*node) (*node, Overrides) {
	usedInFiles := variablesIn(documents)
	layers := newLayers()
	for _, document := range documents {
		document.children = slices.DeleteFunc(document.children, l.skips)
		layers.addFile(l.checker(document))
	}
	var overrides Overrides
	if l.flags != nil {
		layers.addOverrides(l.flags, usedInFiles)
		overrides = Overrides{Applied: layers.applied(), Ignored: l.checkVariables(usedInFiles)}
	}
	sections := slices.DeleteFunc(layers.resolve("", reflect.TypeFor[Config]()), l.skips)
	return sectionWithKeys(documents[0], sections), overrides
}

// skips reports whether a top-level key is not even read.
func (l *loader) skips(section *node) bool {
	return section.key == "$schema" || l.purpose == ForStatus && !l.purpose.uses(section.key)
}

func (l *loader) checker(root *node) checker { return checker{loader: l, node: root, nearest: root} }

func (l *loader) report() error {
	for i := range l.problems {
		l.problems[i].Message = l.redact(l.problems[i].Message)
	}
	order := func(p Problem) string { // the main file comes first
		if p.File == l.name {
			return ""
		}
		return p.File
	}
	slices.SortStableFunc(l.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(order(a), order(b)), cmp.Compare(a.Line, b.Line))
	})
	return &Problems{l.problems}
}

// unavailable reports a missing variable or file, unless its section will not be used.
func (c checker) unavailable(format string, args ...any) {
	section := c.path[:strings.IndexAny(c.path+".", ".[")]
	if c.loader.purpose.uses(section) {
		c.fail(format, args...)
	} else {
		c.loader.unusable = append(c.loader.unusable, section)
	}
}
