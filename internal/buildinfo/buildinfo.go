// Package buildinfo names the build.
package buildinfo

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in packaging/release.sh.
var release string

// Version is the release, or else what the Go toolchain took from the source's repository.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "unreleased"
}

// Setting returns a build setting such as GOARM or -tags, or "" if it was not set.
func Setting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}
