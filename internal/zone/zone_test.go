package zone

import (
	"os"
	"path/filepath"
	"testing"
	"time"
	_ "time/tzdata"
)

const berlinRule = "CET-1CEST,M3.5.0,M10.5.0/3"

func expectSame(t *testing.T, text, name string) {
	t.Helper()
	got, err := Load(text)
	if err != nil {
		t.Fatal(err)
	}
	want, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	for at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() < 2029; at = at.Add(30 * time.Minute) {
		_, gotOffset := at.In(got).Zone()
		if _, wantOffset := at.In(want).Zone(); gotOffset != wantOffset {
			t.Fatalf("%.40q is %d s ahead at %v, and %s %d", text, gotOffset, at, name, wantOffset)
		}
	}
}

func TestRulesAgreeWithTheDatabase(t *testing.T) {
	for rule, name := range map[string]string{
		berlinRule: "Europe/Berlin", "AEST-10AEDT,M10.1.0,M4.1.0/3": "Australia/Sydney", "IST-5:30": "Asia/Kolkata", "<-03>3": "America/Sao_Paulo",
	} {
		expectSame(t, rule, name)
	}
	for _, text := range []string{"", "Local", "Europe/Nowhere", "CET-1CEST,M3", filePrefix} {
		if _, err := Load(text); err == nil {
			t.Errorf("%q loads", text)
		}
	}
}

func TestTheSystemsZone(t *testing.T) {
	for _, tc := range []struct {
		name       string
		files      map[string]string
		link, want string
	}{
		{"nothing", nil, "", "UTC"},
		{"a link", nil, "../usr/share/zoneinfo/Asia/Tokyo", "Asia/Tokyo"},
		{"a copy", map[string]string{"etc/localtime": string(fileWithRule(berlinRule))}, "", "Europe/Berlin"},
		{"OpenWrt", map[string]string{"etc/openwrt_release": "", "tmp/TZ": berlinRule + "\n"}, "../tmp/localtime", "Europe/Berlin"},
		{"a stray file", map[string]string{"tmp/TZ": berlinRule}, "", "UTC"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			root := t.TempDir()
			must := func(err error) {
				if err != nil {
					t.Fatal(err)
				}
			}
			must(os.Mkdir(filepath.Join(root, "etc"), 0o700))
			must(os.Mkdir(filepath.Join(root, "tmp"), 0o700))
			for name, text := range tc.files {
				must(os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
			}
			if tc.link != "" {
				must(os.Symlink(tc.link, filepath.Join(root, "etc/localtime")))
			}
			expectSame(t, ofSystem(root), tc.want)
		})
	}
}

func TestTZComesFirst(t *testing.T) {
	for tz, want := range map[string]string{berlinRule: "Europe/Berlin", ":Asia/Tokyo": "Asia/Tokyo", "": "UTC"} {
		t.Setenv("TZ", tz)
		expectSame(t, Machine(), want)
	}
}
