package configs

import (
	"os"
	"regexp"
	"strings"
)

// text returns a scalar with ${NAME} and ${NAME:-default} replaced; $${ stands for a literal ${.
// It runs after parsing, so a variable's value can never add a key or break the syntax.
func (c checker) text() (string, bool) {
	if c.node.override {
		return c.node.text, true
	}
	var out strings.Builder
	rest := c.node.text
	for {
		before, after, found := strings.Cut(rest, "${")
		if !found {
			return out.String() + rest, true
		}
		if strings.HasSuffix(before, "$") {
			out.WriteString(before + "{")
			rest = after
			continue
		}
		reference, after, closed := strings.Cut(after, "}")
		name, fallback, optional := strings.Cut(reference, ":-")
		if !closed || !isVariableName(name) {
			c.fail("${ must start a variable, as in ${SITE} or ${SITE:-default}; write $${ for the characters themselves")
			return "", false
		}
		value := os.Getenv(name)
		switch {
		case value == "" && !optional:
			c.unavailable("the environment variable %s is unset or empty; set it, or give a default as in ${%[1]s:-value}", name)
			return "", false
		case value == "":
			value = fallback
		case looksSecret(name):
			c.loader.secrets = append(c.loader.secrets, value)
		}
		out.WriteString(before + value)
		rest = after
	}
}

// variablesIn returns the names that the documents use as ${NAME}.
func variablesIn(documents []*node) map[string]bool {
	reference := regexp.MustCompile(`\$?\$\{(\w+)`)
	names := map[string]bool{}
	for _, document := range documents {
		document.walk(func(n *node) {
			for _, match := range reference.FindAllStringSubmatch(n.text, -1) {
				if escaped := strings.HasPrefix(match[0], "$$"); !escaped {
					names[match[1]] = true
				}
			}
		})
	}
	return names
}

func isVariableName(name string) bool {
	return name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}
