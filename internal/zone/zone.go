// Package zone finds the machine's time zone, as text that can be stored and loaded again on any machine.
//
// The text is a name in the tz database, a POSIX TZ string such as CET-1CEST,M3.5.0,M10.5.0/3, or a zone file in base64.
// Go alone knows nothing of the second kind, which is all that OpenWrt has.
package zone

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const filePrefix = "TZif:"

// Machine returns the zone that TZ or the system's files give, or UTC.
func Machine() string {
	tz, set := os.LookupEnv("TZ")
	if !set {
		return ofSystem("/")
	}
	tz = strings.TrimPrefix(tz, ":")
	if filepath.IsAbs(tz) {
		return firstValid(ofFile(tz))
	}
	return firstValid(tz)
}

func ofSystem(root string) string {
	candidates := []string{ofFile(filepath.Join(root, "etc/localtime")), readLine(filepath.Join(root, "etc/TZ"))}
	if _, err := os.Stat(filepath.Join(root, "etc/openwrt_release")); err == nil {
		candidates = append(candidates, readLine(filepath.Join(root, "tmp/TZ"))) // elsewhere anyone may have written it
	}
	return firstValid(candidates...)
}

func firstValid(candidates ...string) string {
	for _, text := range candidates {
		if _, err := Load(text); err == nil {
			return text
		}
	}
	return "UTC"
}

func readLine(path string) string {
	text, _ := os.ReadFile(path) // a missing file names no zone
	return strings.TrimSpace(string(text))
}

// ofFile prefers the name that a link gives a zone file, which follows later changes to the zone's rules.
func ofFile(path string) string {
	target, _ := os.Readlink(path)
	_, name, _ := strings.Cut(target, "zoneinfo/")
	if _, err := Load(name); err == nil {
		return name
	}
	data, _ := os.ReadFile(path)
	return filePrefix + base64.StdEncoding.EncodeToString(data)
}

// Load returns the zone that text from Machine describes.
func Load(text string) (*time.Location, error) {
	if encoded, isFile := strings.CutPrefix(text, filePrefix); isFile {
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return nil, err
		}
		return time.LoadLocationFromTZData(fmt.Sprintf("Local-%08x", crc32.ChecksumIEEE(data)), data) // two zones never have one name
	}
	named, err := time.LoadLocation(text)
	if err == nil && text != "" && text != "Local" {
		return named, nil
	}
	ruled, err := time.LoadLocationFromTZData(text, fileWithRule(text))
	if err == nil {
		if abbreviation, _ := time.Unix(0, 0).In(ruled).Zone(); abbreviation != "" {
			return ruled, nil
		}
	}
	return nil, fmt.Errorf("%q is not a time zone", text)
}

// fileWithRule is a zone file (RFC 8536) with no transitions, so that its footer, a POSIX TZ string, decides every
// time. Should Go not understand that, it falls back on the file's one type of time, which has no abbreviation.
func fileWithRule(rule string) []byte {
	const emptyCounts, typeSize = 4, 6
	block := append([]byte("TZif2"), make([]byte, 15+4*emptyCounts)...)
	block = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(block, 1), 1) // one type, one byte of abbreviations
	block = append(block, make([]byte, typeSize+1)...)
	return fmt.Appendf(nil, "%s%s\n%s\n", block, block, rule)
}
