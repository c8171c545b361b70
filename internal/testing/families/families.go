// Package families gives tests the sample messages of each device family, and the readings expected of them.
package families

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Message is one sample message.
type Message struct{ Topic, Payload []byte }

// Reading is one expected reading. Its device is its labels joined by slashes.
type Reading struct {
	Device    string
	Time      time.Time
	OnArrival bool
	Fields    map[string]float64
}

// Dir returns the directory that has a folder for each family. It serves a test of any package in the module.
func Dir(t testing.TB) string {
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, "internal", "testing", "families", "testdata")
		}
	}
	t.Fatal("the test does not run inside the module")
	return ""
}

// Recording returns the path of a family's messages.
func Recording(t testing.TB, family string) string {
	paths, _ := filepath.Glob(filepath.Join(Dir(t), family, "messages.*"))
	if len(paths) != 1 {
		t.Fatalf("%s has %d files of messages", family, len(paths))
	}
	return paths[0]
}

// Messages returns a family's messages, in order.
func Messages(t testing.TB, family string) []Message {
	path := Recording(t, family)
	var messages []Message
	for _, line := range lines(t, path) {
		topic, body, _ := bytes.Cut(line, []byte(" "))
		if filepath.Ext(path) == ".jsonl" {
			var m struct {
				Topic, Payload string
				Binary         []byte `json:"payload_base64"`
			}
			if err := json.Unmarshal(line, &m); err != nil {
				t.Fatal(err)
			}
			topic, body = []byte(m.Topic), append(m.Binary, m.Payload...)
		}
		messages = append(messages, Message{topic, body})
	}
	return messages
}

// Expected returns a family's readings, had all its messages come at arrival.
func Expected(t testing.TB, family string, arrival time.Time) []Reading {
	var readings []Reading
	for _, line := range lines(t, filepath.Join(Dir(t), family, "expected.jsonl")) {
		var r struct {
			Reading
			Offset time.Duration `json:"time_offset_s"`
		}
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatal(err)
		}
		if r.Time.IsZero() {
			r.Time, r.OnArrival = arrival.Add(r.Offset*time.Second), true
		}
		readings = append(readings, r.Reading)
	}
	return readings
}

func lines(t testing.TB, path string) [][]byte {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Split(bytes.TrimSpace(text), []byte("\n"))
}
