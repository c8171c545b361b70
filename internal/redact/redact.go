// Package redact takes secrets out of messages.
package redact

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Mask is what is shown in place of a secret.
const Mask = "***"

// Hide masks each secret in text, whether it stands as it is, quoted by %q, or escaped for a URL's query.
func Hide(text string, secrets []string) string {
	var spellings []string
	for _, secret := range secrets {
		if secret != "" {
			quoted := strconv.Quote(secret)
			spellings = append(spellings, secret, quoted[1:len(quoted)-1], url.QueryEscape(secret))
		}
	}
	// The longest go first, or a secret that holds another would be left half shown.
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, spelling := range slices.Compact(spellings) {
		text = strings.ReplaceAll(text, spelling, Mask)
	}
	return text
}
