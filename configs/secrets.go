package configs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"weir/internal/redact"
)

// String hides the secret.
func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return redact.Mask
}

// Format hides the secret from every fmt verb.
func (s Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, s.String()) }

// MarshalText hides the secret from encoders and loggers.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func looksSecret(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "pass") || strings.Contains(name, "token") || strings.Contains(name, "secret")
}

// redact removes every known secret from a message. Shorter ones would match ordinary words.
func (l *loader) redact(message string) string {
	const shortest = 6
	return redact.Hide(message, slices.DeleteFunc(slices.Clone(l.secrets), func(secret string) bool { return len(secret) < shortest }))
}

// readFiles resolves a section's <key>_file paths, and fills each Secret <key> from its file.
func (c checker) readFiles(section reflect.Value) {
	settings := settingsOf(section.Type())
	for _, s := range settings {
		if value := section.FieldByIndex(s.Index); strings.HasSuffix(s.key, "_file") && s.Type.Kind() == reflect.String && value.String() != "" {
			value.SetString(c.at(s.key).locate(value.String()))
		}
	}
	for _, s := range settings {
		secret, ok := section.FieldByIndex(s.Index).Addr().Interface().(*Secret)
		if !ok {
			continue
		}
		if i := slices.IndexFunc(settings, func(file setting) bool { return file.key == s.key+"_file" }); i >= 0 {
			switch at, path := c.at(settings[i].key), section.FieldByIndex(settings[i].Index).String(); {
			case path != "" && *secret != "":
				at.fail("%s is set too; keep one of the two", s.key)
			case path != "":
				*secret = at.readSecret(path)
			}
		}
		c.loader.secrets = append(c.loader.secrets, string(*secret))
	}
	if t, ok := section.Addr().Interface().(*TLS); ok {
		t.checkFiles(c)
	}
}

// locate looks for a relative path among systemd's credentials, and then beside the config file.
// A file beside the config that only root may read is such a credential's source, however its path is written.
func (c checker) locate(path string) string {
	name := path
	if filepath.Clean(path) == c.loader.besideConfig(filepath.Base(path)) {
		if _, err := readAtMost(path, 1); err != nil {
			name = filepath.Base(path)
		}
	}
	if dir := os.Getenv("CREDENTIALS_DIRECTORY"); dir != "" && !filepath.IsAbs(name) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return c.loader.besideConfig(path)
}

func (c checker) readSecret(path string) Secret {
	const maxSize = 64 << 10
	content, err := readAtMost(path, maxSize+1)
	if err != nil {
		// The path is left out: a secret is easily written under the wrong key.
		c.unavailable("the file cannot be read (%v); give a path that weir's user may read, or the name of a systemd credential", withoutPath(err))
		return ""
	}
	lines := strings.FieldsFunc(strings.TrimPrefix(string(content), "\ufeff"), func(r rune) bool { return r == '\r' || r == '\n' })
	secret := strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }), "\n")
	if dir := os.Getenv("CREDENTIALS_DIRECTORY"); secret == "" && dir != "" && filepath.Dir(path) == filepath.Clean(dir) {
		c.unavailable("the systemd credential was missing or empty when weir started; write its file, then restart weir, since a reload does not read it")
		return ""
	}
	if secret == "" || len(content) > maxSize || strings.ContainsAny(secret, "\r\n\x00") {
		c.unavailable("the file must hold the secret alone, on one line of UTF-8; write it again")
		return ""
	}
	return Secret(secret)
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// address checks the section's url key, and moves any user:password@ out of it, so that
// the URL is safe to print. It returns nil if the URL is unusable, and never quotes it.
func (c checker) address(text, username *string, password *Secret, example string, schemes ...string) *url.URL {
	at := c.at("url")
	u, err := url.Parse(*text)
	switch {
	case *text == "":
		at.fail("an address is needed; write one such as %q", example)
		return nil
	case err != nil || u.Hostname() == "" || strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@") && u.User == nil:
		at.fail("this is not a URL; write one such as %q, and give any password under its own key", example)
		return nil
	case !slices.Contains(schemes, u.Scheme):
		at.fail("the scheme %s:// is not known here; %s", u.Scheme, advise(u.Scheme, schemes))
		return nil
	}
	if _, err := strconv.ParseUint(u.Port(), 10, 16); err != nil && u.Port() != "" {
		at.fail("the port is over 65535; write one such as in %q", example)
		return nil
	}
	if u.User != nil {
		inURL, hasPassword := u.User.Password()
		c.loader.secrets = append(c.loader.secrets, inURL)
		if *username != "" || hasPassword && *password != "" {
			at.fail("credentials are given both in the URL and under their own keys; take them out of the URL")
		}
		*username = u.User.Username()
		if hasPassword {
			*password = Secret(inURL)
		}
		u.User = nil
		*text = u.String()
	}
	return u
}
