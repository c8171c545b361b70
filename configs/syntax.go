package configs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Bounds on one file, far above any real config.
const (
	maxFileSize = 4 << 20
	maxDepth    = 64
	maxValues   = 500_000 // once YAML aliases are expanded
)

// syntaxError is a mistake that stops a file from being read at all.
type syntaxError struct {
	line    int
	message string
}

func (e *syntaxError) Error() string { return e.message }

var errTooDeep = fmt.Errorf("values are nested more than %d deep; flatten them", maxDepth)

func parserFor(format string) func(text []byte) (*node, error) {
	switch format {
	case "yaml", "yml":
		return parseYAML
	case "toml":
		return parseTOML
	case "json":
		return parseJSON
	}
	return nil
}

func formatOf(name string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))
}

// read parses one file into a mapping, or reports why not and returns nil.
func (l *loader) read(name string, text []byte) *node {
	root, err := readDocument(name, text)
	if err != nil {
		problem := Problem{File: name, Message: err.Error()}
		if syntax, ok := errors.AsType[*syntaxError](err); ok {
			problem.Line, problem.Message = syntax.line, syntax.message
		}
		l.problems = append(l.problems, problem)
		return nil
	}
	root.walk(func(n *node) {
		n.file = name
		if n.shape == mapping {
			l.dropRepeatedKeys(name, n)
		}
	})
	return root
}

func readDocument(name string, text []byte) (*node, error) {
	format := formatOf(name)
	switch {
	case parserFor(format) == nil:
		return nil, errors.New("the name does not tell the file's format; end it in .yaml, .toml or .json")
	case len(text) > maxFileSize:
		return nil, fmt.Errorf("the file is larger than %d MiB; check that it is a config, or split it into conf.d", maxFileSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	root, err := parserFor(format)(text)
	if err == nil && root.written() && root.shape != mapping {
		err = &syntaxError{root.line, `the file must hold keys and values; start it with a key such as "pipelines"`}
	}
	if err != nil {
		return nil, cmp.Or(pastingMistake(text), err)
	}
	root.shape = mapping
	return root, nil
}

const (
	noBreakSpace       = "\u00a0"
	noBreakSpaceAdvice = "this line has a no-break space (U+00A0), as text copied from a web page may; type plain spaces in place of each"
)

// pastingMistake looks in a file that cannot be parsed for what comes along when text is copied.
// The parsers blame another line for these, or a cause that the user cannot see.
func pastingMistake(text []byte) error {
	lines := lineIndex{text: text}
	if at := regexp.MustCompile("(?m)^```").FindIndex(text); at != nil {
		return &syntaxError{lines.at(at[0]), "this line is a Markdown code fence; remove the lines that start with ```"}
	}
	// In the indentation, or around a key. In a value or a comment it is the user's own.
	if at := regexp.MustCompile(`(?m)^[ \t-]*("?[\w.]+"? *[:=]? *)?` + noBreakSpace).FindIndex(text); at != nil {
		return &syntaxError{lines.at(at[0]), noBreakSpaceAdvice}
	}
	return nil
}

func (l *loader) dropRepeatedKeys(file string, n *node) {
	firstLine := make(map[string]int, len(n.children))
	n.children = slices.DeleteFunc(n.children, func(child *node) bool {
		line, repeated := firstLine[child.key]
		if !repeated {
			firstLine[child.key] = child.line
		} else if child.shape != blank { // that loses nothing, and may be a piece of an unquoted password
			l.problems = append(l.problems, Problem{file, child.line, child.key,
				fmt.Sprintf("this key is already on line %d; keep one of the two", line)})
		}
		return repeated
	})
}

// lineIndex finds the line of a byte, given offsets that mostly ascend.
type lineIndex struct {
	text             []byte
	offset, newlines int
}

func (x *lineIndex) at(offset int) int {
	offset = min(offset, len(x.text))
	if offset < x.offset {
		x.offset, x.newlines = 0, 0
	}
	x.newlines += bytes.Count(x.text[x.offset:offset], []byte{'\n'})
	x.offset = offset
	return x.newlines + 1
}
