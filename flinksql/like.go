package flinksql

import (
	"regexp"
	"strconv"
	"strings"

	"weir/flinksql/internal/infix"
)

const backslash = `\`

// like translates subject LIKE pattern [ESCAPE character] into a regular expression.
func (c *compiler) like(n *node) code {
	subject, _ := c.translateAll(n.args[:1], textValue)
	c.requirePlainText(n.args[:1])
	for _, arg := range n.args[1:] {
		if arg.at.kind != textToken {
			c.refuse(arg.at, "LIKE needs a fixed pattern; write it in single quotes")
		}
	}
	pattern := c.likePattern(n.args[1].at, c.likeEscape(n))
	return code{infix.New(subject[0].Within(infix.Sum)+" matches "+strconv.Quote("(?s)^"+pattern+"$"), infix.Compare), truthValue}
}

func (c *compiler) likeEscape(n *node) string {
	if len(n.args) > 2 {
		escape := n.args[2].at
		if len([]rune(escape.value)) != 1 {
			c.refuse(escape, "ESCAPE is one character; write one such as '!'")
		}
		return escape.value
	}
	// Flink's default is a backslash, but it has a shortcut for patterns with no _ that knows of no escape.
	pattern := n.args[1].at
	if strings.Contains(pattern.value, backslash) && !strings.Contains(pattern.value, "_") {
		c.refuse(pattern, `Flink takes a backslash for an escape in some patterns, and not in this one; add ESCAPE '\' if it is one`)
	}
	return backslash
}

func (c *compiler) likePattern(pattern token, escape string) string {
	var expression strings.Builder
	escaped := false
	for character := range strings.SplitSeq(pattern.value, "") {
		wildcard, isWildcard := map[string]string{"%": ".*", "_": "."}[character]
		switch {
		case character == escape && !escaped:
			escaped = true
			continue
		case escaped && !isWildcard && character != escape:
			c.refuse(pattern, "%s escapes only %%, _ and itself, and here it comes before %q; remove it, or choose another with ESCAPE", escape, character)
		case character == backslash:
			c.refuse(pattern, "Flink does not reliably match a backslash with LIKE; write _ in its place, or compare with =")
		case isWildcard && !escaped:
			expression.WriteString(wildcard)
		default:
			expression.WriteString(regexp.QuoteMeta(character))
		}
		escaped = false
	}
	if escaped {
		c.refuse(pattern, "the pattern ends with its escape character; double it")
	}
	return expression.String()
}
