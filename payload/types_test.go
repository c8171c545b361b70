package payload_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"weir/payload"
	"weir/stream"
)

func TestBinaryFormatsAndSenMLGiveTypedValues(t *testing.T) {
	const pastFloats = 1<<53 + 1
	kept := payload.Types{Keep: true, MaxText: 1024}
	declared := payload.Types{MaxText: 1024, Declared: []payload.Declaration{
		{Name: "n", Kind: stream.KindInteger}, {Name: "on", Kind: stream.KindBoolean}, {Name: "s", Kind: stream.KindText},
	}}
	const exact = "n integer 9007199254740993, on boolean true, s text 07"
	sparkplug := "spBv1.0/g/DBIRTH/n/d " + metric(named("n"), datatype(4), varint(11, pastFloats)) +
		metric(named("on"), datatype(11), varint(14, 1)) + metric(named("s"), datatype(12), nested(15, "07"))
	cbor := "s/d " + unhex("a3 616e 1b0020000000000001 626f6e f5 6173 623037")
	const senml = `senml/x [{"bn":"d","n":"n","v":9007199254740993},{"n":"on","vb":true},{"n":"s","vs":"07"}]`
	for _, tc := range []struct {
		name, keys, message string
		types               payload.Types
		want                string
	}{
		{"Sparkplug, declared", "preset: sparkplug-b", sparkplug, declared, exact},
		{"Sparkplug, kept", "preset: sparkplug-b", sparkplug, kept, exact},
		{"Sparkplug, negative", "preset: sparkplug-b", "spBv1.0/g/DBIRTH/n/d " + metric(named("n"), datatype(4), varint(11, math.MaxUint64-pastFloats+1)), kept, "n integer -9007199254740993"},
		{"CBOR, declared", `topic: "s/{device}", format: cbor`, cbor, declared, exact},
		{"CBOR, kept", `topic: "s/{device}", format: cbor`, cbor, kept, exact},
		{"CBOR, negative", `topic: "s/{device}", format: cbor`, "s/d " + unhex("a1 616e 3b0020000000000000"), kept, "n integer -9007199254740993"},
		{"SenML, declared", "preset: senml", senml, declared, exact},
		{"SenML, kept", "preset: senml", senml, kept, "n float 9.007199254740992e+15, on boolean true, s text 07"},
		{"SenML in CBOR, declared", "preset: senml", "senml/x " + unhex("81 a3 21 6164 00 616e 02 1b0020000000000001"), declared, "n integer 9007199254740993"},
		{"SenML with a base value, which must not round", "preset: senml", `senml/x [{"bn":"d","bv":9007199254740992,"n":"n","v":1}]`, declared, ""},
	} {
		var got []string
		topic, body, _ := strings.Cut(tc.message, " ")
		outcome := decoder(t, tc.keys, payload.Wanted{All: true, Types: tc.types}).Decode([]byte(topic), []byte(body), arrival.UnixNano(), func(r *stream.Reading) {
			for _, f := range r.Fields {
				got = append(got, fmt.Sprint(f.Name, " ", f.Value.Kind(), " ", f.Value))
			}
		})
		if strings.Join(got, ", ") != tc.want {
			t.Errorf("%s: got %q (%v), want %s", tc.name, got, outcome.Reason, tc.want)
		}
	}
}
