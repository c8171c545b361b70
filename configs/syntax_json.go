package configs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

func parseJSON(text []byte) (*node, error) {
	p := jsonParser{json.NewDecoder(bytes.NewReader(text)), lineIndex{text: text}}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		cause := syntax.Error()
		if _, context, found := strings.Cut(cause, "' "); found { // the character may be part of a password
			cause = "unexpected character " + context
		}
		return nil, &syntaxError{p.lines.at(max(int(syntax.Offset)-1, 0)),
			"not valid JSON (" + cause + "); JSON needs double quotes, and allows no comment and no comma before } or ]"}
	}
	p.tokens.UseNumber()
	return p.value(0)
}

type jsonParser struct {
	tokens *json.Decoder
	lines  lineIndex
}

func (p *jsonParser) next() (json.Token, int, error) {
	token, err := p.tokens.Token()
	return token, p.lines.at(int(p.tokens.InputOffset())), err
}

func (p *jsonParser) value(depth int) (*node, error) {
	token, line, err := p.next()
	switch {
	case err != nil:
		return nil, err
	case depth > maxDepth:
		return nil, &syntaxError{line, errTooDeep.Error()}
	case token == nil:
		return &node{shape: null, line: line}, nil
	case token == json.Delim('['):
		return p.members(&node{shape: list, line: line}, depth+1)
	case token == json.Delim('{'):
		return p.members(&node{shape: mapping, line: line}, depth+1)
	}
	return &node{shape: scalar, text: fmt.Sprint(token), line: line}, nil
}

func (p *jsonParser) members(n *node, depth int) (*node, error) {
	for p.tokens.More() {
		child, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		if n.shape == list {
			n.children = append(n.children, child)
			continue
		}
		value, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		n.put(child.text, child.line, value)
	}
	_, _, err := p.next()
	return n, err
}
