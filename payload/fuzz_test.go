package payload_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"weir/payload"
	"weir/stream"
)

// fuzzFormat checks what holds for any bytes, on the workloads whose names have the prefix.
func fuzzFormat(f *testing.F, prefix string) {
	var decoders []*payload.Decoder
	var topics []string
	for _, w := range workloads {
		for _, message := range []string{w.prelude, w.message} {
			if topic, body, ok := strings.Cut(message, " "); ok && strings.HasPrefix(w.name, prefix) {
				f.Add(uint8(len(topics)), []byte(body[:min(len(body), 300)]))
				d := decoder(f, w.keys, payload.Wanted{All: true, Texts: []string{"a"}, Empty: len(topics)%2 == 1})
				feed(d, w.prelude)
				decoders, topics = append(decoders, d), append(topics, topic)
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		d, topic := decoders[int(which)%len(topics)], []byte(topics[int(which)%len(topics)])
		original := bytes.Clone(body)
		var runs [2][]string
		for i := range runs {
			outcome := d.Decode(topic, body, arrival.UnixNano(), func(r *stream.Reading) {
				seen := map[string]bool{}
				for _, v := range r.Fields {
					notFinite := v.Value.IsNumber() && (math.IsNaN(v.Value.Float()) || math.IsInf(v.Value.Float(), 0))
					if seen[v.Name] || v.Name == "" || notFinite {
						t.Errorf("a bad value in %s", show(r))
					}
					seen[v.Name] = true
				}
				runs[i] = append(runs[i], show(r))
			})
			if outcome.Readings != len(runs[i]) || (outcome.Verdict == payload.Decoded) != (len(runs[i]) > 0) || outcome.Verdict == payload.Refused && outcome.Reason == nil {
				t.Errorf("%+v with the readings %q", outcome, runs[i])
			}
			if err := d.Restore(d.AppendState(nil)); err != nil {
				t.Error(err)
			}
		}
		if fmt.Sprint(runs[0]) != fmt.Sprint(runs[1]) || !bytes.Equal(body, original) {
			t.Errorf("first %q, then %q, and the body is now %q", runs[0], runs[1], body)
		}
	})
}

func FuzzJSON(f *testing.F)      { fuzzFormat(f, "json") }
func FuzzValue(f *testing.F)     { fuzzFormat(f, "value") }
func FuzzLine(f *testing.F)      { fuzzFormat(f, "line") }
func FuzzCSV(f *testing.F)       { fuzzFormat(f, "csv") }
func FuzzCBOR(f *testing.F)      { fuzzFormat(f, "cbor") }
func FuzzSenML(f *testing.F)     { fuzzFormat(f, "senml") }
func FuzzSparkplug(f *testing.F) { fuzzFormat(f, "sparkplug") }

func FuzzRestore(f *testing.F) {
	d := decoder(f, "preset: sparkplug-b", everything)
	feed(d, workloads[len(workloads)-1].prelude)
	f.Add(d.AppendState(nil))
	f.Fuzz(func(t *testing.T, state []byte) {
		if d.Restore(state) != nil {
			return
		}
		saved := d.AppendState(nil)
		if err := d.Restore(saved); err != nil || !bytes.Equal(d.AppendState(nil), saved) {
			t.Errorf("the state changes as it is saved and restored: %v", err)
		}
	})
}

// sameAsTheParser returns a check of the short cut past the parser. A message of another shape rules it out.
func sameAsTheParser(t testing.TB) func(t *testing.T, body string) {
	var pairs [][2]*payload.Decoder
	for _, keys := range []string{env + ", skip: [skipped]", `topic: "s/{device}", key: [id, device], time: {field: ts}`, untimed} {
		for _, wanted := range []payload.Wanted{everything, {Numbers: []string{"a_b", "ts"}, Texts: []string{"a", "id"}, Empty: true}} {
			pairs = append(pairs, [2]*payload.Decoder{decoder(t, keys, wanted), decoder(t, keys, wanted)})
		}
	}
	return func(t *testing.T, body string) {
		for _, pair := range pairs {
			for _, topic := range []string{"s/d ", " "} {
				feed(pair[1], "s/d []")
				if got, want := feed(pair[0], topic+body), feed(pair[1], topic+body); got != want {
					t.Fatalf("%s%s:\n got %s\nwant %s", topic, body, got, want)
				}
			}
			if got, want := pair[0].Skips(), pair[1].Skips(); !slices.Equal(got, want) {
				t.Fatalf("%s:\n skipped %v\nwant %v", body, got, want)
			}
		}
	}
}

func FuzzOutlinesReadAsThroughTheParser(f *testing.F) {
	f.Add(referenceBody, `{"ts": 1741942801, "a": -0.5, "a": 1}`)
	f.Add(`{"a":1,"ts":2,"ts":3}`, `{"a":1,"device":2,"skipped":+1.}`)
	f.Add(`{"id":"x","a":{"b":true,"c":{"d":null}},"e":1e3}`, `{"id":7,"ts":"2025-03-14T09:00:00Z","a":"ON","c":{"d":1}}`)
	check := sameAsTheParser(f)
	f.Fuzz(func(t *testing.T, first, second string) {
		check(t, first)
		check(t, second)
	})
}

func TestOutlinesOfChangingMessages(t *testing.T) {
	random, check := rand.New(rand.NewPCG(5, 6)), sameAsTheParser(t)
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	scalar := func(string) string {
		return pick("1", "-2.5", "1741942801", "1741942801.5", "1741942801000000001", "1e2", "1e999", "1.2.3", "1x", `"7"`, `"x"`, `""`, `"\u00b0"`, `"2025-03-14T09:00:00Z"`, "true", "null", "[1]", "{}")
	}
	var object func(depth int) string
	object = func(depth int) string {
		var members []string
		for range 1 + random.IntN(3) {
			value := "@"
			if depth < 2 && random.IntN(4) == 0 {
				value = object(depth + 1)
			}
			members = append(members, `"`+pick("a", "b", `\u0061`, "a_b", "ts", "id", "device")+`":`+pick("", "", "", " ", "\n ")+value)
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	for range 500 {
		outline := object(0)
		for range 3 {
			body := regexp.MustCompile("@").ReplaceAllStringFunc(outline, scalar)
			if random.IntN(10) == 0 {
				body = body[:random.IntN(len(body))] + pick("", "}", "}}")
			}
			check(t, body)
		}
	}
}

func TestNumbersAgreeWithEncodingJSON(t *testing.T) {
	random, d := rand.New(rand.NewPCG(3, 4)), decoder(t, untimed, everything)
	for range 50_000 {
		text := strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(24)-8), "ffe"[random.IntN(3)], random.IntN(19)-1, 64)
		var want float64
		if err := json.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		if got := feed(d, `s/d {"v":`+text+`}`); got != fmt.Sprint("d ~0s v=", want) {
			t.Fatalf("%s gives %s", text, got)
		}
	}
}
