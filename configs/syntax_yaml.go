package configs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const quoteAdvice = "put quotes around a value that has any of { } [ ] # , : * & !"

func parseYAML(text []byte) (*node, error) {
	root := &node{}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, explainYAML(err)
		}
		next, err := new(yamlConverter).convert(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case next.written() && root.written():
			return nil, &syntaxError{document.Line, `a second YAML document starts here; remove the "---", or move what follows to a file in conf.d`}
		case next.written():
			root = next
		}
	}
}

func explainYAML(err error) error {
	e := &syntaxError{message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if _, err := fmt.Sscanf(e.message, "line %d:", &e.line); err == nil {
		_, e.message, _ = strings.Cut(e.message, ": ")
	}
	switch {
	case strings.HasPrefix(e.message, "unknown anchor"): // its name may be a password
		e.message = "a value starts with *, but names no anchor; put quotes around it"
	case strings.Contains(e.message, "UTF-8"):
		e.message += "; save the file as UTF-8"
	default:
		e.line = max(e.line, 1) // the parser names no line for the first
		e.message = "not valid YAML at or just after this line (" + e.message + "); indent evenly with spaces, not tabs, and " + quoteAdvice
	}
	return e
}

type yamlConverter struct{ values int }

func (y *yamlConverter) convert(from *yaml.Node, depth int) (*node, error) {
	y.values++
	switch {
	case depth > maxDepth:
		return nil, &syntaxError{from.Line, errTooDeep.Error()}
	case y.values > maxValues:
		return nil, &syntaxError{from.Line, fmt.Sprintf("the file expands to more than %d values; use fewer aliases", maxValues)}
	case from.Style&yaml.TaggedStyle != 0 && from.Tag != "!!str":
		return nil, &syntaxError{from.Line, "a value starts with !, which YAML takes for a tag; put quotes around it"}
	}
	n := &node{line: from.Line}
	switch from.Kind {
	case yaml.AliasNode:
		return y.convert(from.Alias, depth+1)
	case yaml.MappingNode:
		n.shape = mapping
		return n, y.fillMapping(n, from.Content, depth+1)
	case yaml.SequenceNode:
		n.shape = list
		for _, item := range from.Content {
			child, err := y.convert(item, depth+1)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, child)
		}
	default:
		if from.Tag != "!!null" {
			n.shape, n.text = scalar, from.Value
		} else if from.Value != "" {
			n.shape = null
		}
	}
	return n, nil
}

func (y *yamlConverter) fillMapping(n *node, pairs []*yaml.Node, depth int) error {
	var merged []*node
	for i := 0; i+1 < len(pairs); i += 2 {
		key := pairs[i]
		value, err := y.convert(pairs[i+1], depth)
		switch {
		case err != nil:
			return err
		case key.Kind != yaml.ScalarNode:
			return &syntaxError{key.Line, "a key must be a plain word; " + quoteAdvice}
		case key.Tag == "!!merge" && value.shape == list:
			merged = append(merged, value.children...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		default:
			n.put(key.Value, key.Line, value)
		}
	}
	for _, base := range merged {
		if base.shape != mapping {
			return &syntaxError{base.line, "<< merges keys; give it an alias of a mapping, such as *defaults"}
		}
		for _, inherited := range base.children {
			if n.child(inherited.key) == nil {
				n.children = append(n.children, inherited)
			}
		}
	}
	return nil
}
