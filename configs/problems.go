package configs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Problem is one mistake in a config.
type Problem struct {
	File    string // or the variable or flag that holds the mistake
	Line    int    // 0: the file as a whole
	Key     string // such as pipelines[0].window.size
	Message string // the cause, then the fix
}

func (p Problem) String() string {
	text := p.File
	if p.Line > 0 {
		text += ":" + strconv.Itoa(p.Line)
	}
	if p.Key != "" {
		text += ": " + p.Key
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text+": "+p.Message)
}

// Problems is every mistake in a config, in the order of its files and lines.
type Problems struct{ List []Problem }

// Error gives one problem a line.
func (p *Problems) Error() string {
	lines := make([]string, len(p.List))
	for i, problem := range p.List {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

// checker points at one key, written or not, and reports mistakes there.
type checker struct {
	loader  *loader
	path    string
	node    *node // nil if the key is absent
	nearest *node // node, or the closest one around it
}

func (c checker) down(path string, n *node) checker {
	c.path, c.node = path, n
	if n != nil {
		c.nearest = n
	}
	return c
}

// at moves to a key of this mapping.
func (c checker) at(key string) checker {
	return c.down(joinKey(c.path, key), c.node.child(key))
}

// index moves to an item of this list.
func (c checker) index(i int) checker {
	var item *node
	if c.node != nil && c.node.shape == list && i < len(c.node.children) {
		item = c.node.children[i]
	}
	return c.down(c.path+"["+strconv.Itoa(i)+"]", item)
}

// set reports whether the key was written, by the user, a preset or sql.
func (c checker) set() bool { return c.node.written() }

// failed reports whether this key, or one around it, already has a mistake.
func (c checker) failed() bool {
	for path := c.path; path != ""; path = path[:max(strings.LastIndexAny(path, ".["), 0)] {
		if c.loader.failed[path] {
			return true
		}
	}
	return false
}

// fail reports a mistake as "cause; fix". Only a key's first is kept: the rest follow from it.
func (c checker) fail(format string, args ...any) {
	if c.failed() {
		return
	}
	if !c.set() || c.node.shape == scalar {
		c.mute()
	}
	c.loader.problems = append(c.loader.problems,
		Problem{c.nearest.file, c.nearest.line, c.path, fmt.Sprintf(format, args...)})
}

// mute drops further mistakes at and below this key.
func (c checker) mute() { c.loader.failed[c.path] = true }

// oneOf reports whether value is among the choices, and fails if not.
func (c checker) oneOf(value string, choices ...string) bool {
	if c.loader.onChoices != nil {
		c.loader.onChoices(c.path, choices)
	}
	if slices.Contains(choices, value) {
		return true
	}
	if value == "" {
		c.fail("a value is needed; %s", advise(value, choices))
	} else {
		c.fail("%q is not known; %s", value, advise(value, choices))
	}
	return false
}

// refuse fails each of the keys that was written.
func (c checker) refuse(why string, keys ...string) {
	for _, key := range keys {
		if c.at(key).set() {
			c.at(key).fail("%s; remove this key", why)
		}
	}
}

// orDefault fills in a key that was not written.
func orDefault[T any](c checker, value *T, fallback T) {
	if !c.set() {
		*value = fallback
	}
}

// positive fills in a key that was not written, and refuses zero or less.
func positive[T ~int | ~int64](c checker, value *T, fallback T) {
	orDefault(c, value, fallback)
	if c.set() && *value <= 0 {
		c.fail("this must be more than zero; raise it")
	}
}

// advise names the choice that word most likely misspells, or else all of them.
func advise(word string, choices []string) string {
	if likely := likeliest(word, choices); likely != "" {
		return fmt.Sprintf("did you mean %q?", likely)
	}
	if len(choices) == 0 {
		return "none is defined, so add it first"
	}
	return "use one of " + strings.Join(choices, ", ")
}

func likeliest(word string, choices []string) string {
	const longestWord = 100
	if word == "" || len(word) > longestWord {
		return ""
	}
	best, least := "", min(len(word)/4+2, len(word))
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice))
		if distance < least {
			best, least = choice, distance
		}
	}
	return best
}
