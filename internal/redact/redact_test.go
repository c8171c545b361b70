package redact

import "testing"

func TestHide(t *testing.T) {
	secrets := []string{"", "hunter2", "hunter2-and-more", `a"b c`}
	for text, want := range map[string]string{
		"nothing here":              "nothing here",
		"hunter2, twice: hunter2":   "***, twice: ***",
		"password hunter2-and-more": "password ***",
		`the value "a\"b c"`:        `the value "***"`,
		"/write?p=a%22b+c":          "/write?p=***",
	} {
		if got := Hide(text, secrets); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}
