package upstream

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"weir/configs"
)

const longestError = 500

// secrets are the texts that no log or error may show, even if a server echoes them. Longest first.
type secrets []string

func secretsOf(u configs.Upstream) secrets {
	s := secrets{string(u.Password), string(u.Token)}
	if u.Password != "" {
		s = append(s, base64.StdEncoding.EncodeToString([]byte(u.Username+":"+string(u.Password))))
	}
	for _, h := range u.Headers {
		s = append(s, string(h.Value))
	}
	// The path or query of a webhook is often its only credential.
	if address, err := url.Parse(u.URL); err == nil && u.Type == configs.ToWebhook {
		if len(address.RequestURI()) > 1 {
			s = append(s, address.RequestURI())
		}
		if len(address.Path) > 1 {
			s = append(s, address.Path, address.EscapedPath())
		}
		for part := range strings.FieldsFuncSeq(address.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
			if len(part) >= 8 {
				s = append(s, part)
			}
		}
	}
	s = slices.DeleteFunc(s, func(secret string) bool { return secret == "" })
	for _, secret := range s {
		quoted := strconv.Quote(secret)
		s = append(s, quoted[1:len(quoted)-1], url.QueryEscape(secret))
	}
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(s)
}

// hideIn returns err's text without secrets, as one short line that is safe on a terminal.
func (s secrets) hideIn(err error) error {
	text := err.Error()
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "***")
	}
	if len(text) > longestError {
		text = text[:longestError] + "..."
	}
	return errors.New(strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return ' '
	}, text))
}
