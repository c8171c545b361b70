package payload_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"weir/payload"
)

// fuzzFormat checks what holds for any bytes, on the workloads whose names have the prefix.
func fuzzFormat(f *testing.F, prefix string) {
	var decoders []*payload.Decoder
	var topics []string
	for _, w := range workloads {
		for _, message := range []string{w.prelude, w.message} {
			if topic, body, ok := strings.Cut(message, " "); ok && strings.HasPrefix(w.name, prefix) {
				f.Add(uint8(len(topics)), []byte(body[:min(len(body), 300)]))
				d := decoder(f, w.keys, payload.Wanted{All: true, Texts: []string{"a"}})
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
			outcome := d.Decode(topic, body, arrival.UnixNano(), func(r *payload.Reading) {
				seen := map[string]bool{}
				for _, v := range r.Values {
					if seen[v.Name] || v.Name == "" || math.IsNaN(v.Number) || math.IsInf(v.Number, 0) {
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

// The path "." changes nothing, but rules out the short cut for flat objects.
func FuzzFlatObjectsReadAsThroughTheParser(f *testing.F) {
	f.Add(referenceBody, `{"ts": 1741942801, "a": -0.5, "a": 1}`)
	f.Add(`{"a":1,"ts":2,"ts":3}`, `{"a":1,"device":2,"skipped":+1.}`)
	short, long := decoder(f, env+", skip: [skipped]", everything), decoder(f, env+`, skip: [skipped], values: "."`, everything)
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, body := range []string{first, second} {
			if got, want := feed(short, "s/d "+body), feed(long, "s/d "+body); got != want {
				t.Errorf("%s:\n got %s\nwant %s", body, got, want)
			}
		}
	})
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
