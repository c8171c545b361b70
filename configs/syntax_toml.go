package configs

import (
	"errors"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

func parseTOML(text []byte) (*node, error) {
	p := tomlParser{lines: lineIndex{text: text}}
	p.Reset(text)
	root := &node{shape: mapping, line: 1}
	table := root
	for p.err == nil && p.NextExpression() {
		switch expression := p.Expression(); expression.Kind {
		case unstable.KeyValue:
			p.assign(table, expression, 0)
		case unstable.Table:
			parent, key, line := p.descend(root, expression)
			table = childOrNew(parent, key, line, mapping)
		case unstable.ArrayTable:
			parent, key, line := p.descend(root, expression)
			items := childOrNew(parent, key, line, list)
			table = &node{shape: mapping, line: line}
			items.children = append(items.children, table)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	// The parser above checks the grammar alone; this adds the rules on tables and numbers.
	err := toml.Unmarshal(text, new(map[string]any))
	if err == nil || p.repeats && p.Error() == nil { // a repeated key is reported later, with its line
		return root, nil
	}
	e := &syntaxError{message: "not valid TOML (" + strings.TrimPrefix(err.Error(), "toml: ") +
		"); put quotes around text, durations and sizes, and start each pipeline with [[pipelines]]"}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		e.line, _ = decode.Position()
		if line := strings.ToLower(strings.Split(string(text), "\n")[e.line-1]); looksSecret(line) {
			e.message = "not valid TOML; put single quotes around the value" // the library would quote it
		}
	}
	return nil, e
}

type tomlParser struct {
	unstable.Parser
	lines   lineIndex
	repeats bool
	err     error
}

// descend follows all but the last part of a dotted key.
func (p *tomlParser) descend(table *node, expression *unstable.Node) (parent *node, key string, line int) {
	parts := expression.Key()
	for depth := 0; parts.Next(); depth++ {
		key, line = string(parts.Node().Data), p.lines.at(int(parts.Node().Raw.Offset))
		if depth > maxDepth {
			p.err = &syntaxError{line, errTooDeep.Error()}
			break
		}
		if !parts.IsLast() {
			table = childOrNew(table, key, line, mapping)
			if table.shape == list && len(table.children) > 0 {
				table = table.children[len(table.children)-1]
			}
		}
	}
	return table, key, line
}

func childOrNew(parent *node, key string, line int, s shape) *node {
	if child := parent.child(strings.ToLower(key)); child != nil {
		return child
	}
	return parent.put(key, line, &node{shape: s})
}

func (p *tomlParser) assign(table *node, pair *unstable.Node, depth int) {
	parent, key, line := p.descend(table, pair)
	p.repeats = p.repeats || parent.child(strings.ToLower(key)) != nil
	parent.put(key, line, p.value(pair.Value(), line, depth+1))
}

func (p *tomlParser) value(from *unstable.Node, line, depth int) *node {
	if from.Raw.Length > 0 {
		line = p.lines.at(int(from.Raw.Offset))
	}
	n := &node{shape: scalar, text: string(from.Data), line: line}
	if depth > maxDepth {
		p.err = &syntaxError{line, errTooDeep.Error()}
		return n
	}
	switch from.Kind {
	case unstable.Array:
		n.shape = list
		for items := from.Children(); items.Next(); {
			n.children = append(n.children, p.value(items.Node(), line, depth+1))
		}
	case unstable.InlineTable:
		n.shape = mapping
		for pairs := from.Children(); pairs.Next(); {
			p.assign(n, pairs.Node(), depth)
		}
	case unstable.Integer:
		if number, err := strconv.ParseInt(n.text, 0, 64); err == nil {
			n.text = strconv.FormatInt(number, 10)
		}
	}
	return n
}
