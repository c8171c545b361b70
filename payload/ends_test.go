package payload_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"weir/payload"
	"weir/stream"
)

var withEnds = payload.Wanted{All: true, Ends: true}

func TestValuesEnd(t *testing.T) {
	const bare, json = `topic: "s/{device}/{field}"`, `topic: "s/{device}"`
	check(t, withEnds, []row{
		{"null and the words", json, `s/d {"a":null,"b":"Unavailable","c":"UNKNOWN","d":1,"e":"idle","f":""}`, "d ~0s d=1 a=null b=null c=null"},
		{"not a number", json, `s/d {"a":NaN,"b":"nan","c":"None"}`, "d ~0s a=null b=null c=null"},
		{"a value of the same name counts", json, `s/d {"a":{"b":null},"a_b":2}`, "d ~0s a_b=2"},
		{"a bare word", bare, `s/d/w unavailable`, "d ~0s w=null"},
		{"a bare null", bare + ", format: value", `s/d/w null`, "d ~0s w=null"},
		{"a status", bare + ", format: value", `s/d/w online`, "ignored"},
		{"with no device nothing ends", `topic: s, key: [id]`, `s {"a":null}`, "ignored"},
		{"bad quality", json + ", quality: {path: q, good: [ok]}", `s/d {"q":"bad","a":0,"b":0}`, "d ~0s a=null b=null"},
		{"bad quality in a row", "preset: kepware", `iotgateway {"values":[{"id":"c.d.a","v":0,"q":false,"t":1741942801000}]}`, "c.d @1s a=null"},
		{"bad quality with no value", "preset: opcua-json", `opcua/json/data/p {"DataSetWriterId":1,"Payload":{"a":{"StatusCode":2147483648}}}`, "1 ~0s a=null"},
		{"among samples", json + ", samples: {interval: 1s}", `s/d {"x":[1,null],"t":null}`, "d ~-1s x=1; d ~0s x=null t=null"},
		{"SenML", "preset: senml", `senml/x [{"bn":"d","n":"t","vs":"unknown"}]`, "d ~0s t=null"},
	})
	check(t, payload.Wanted{Numbers: []string{"r"}, Ends: true}, []row{
		{"outside the values", json + ", values: v, fields: [{name: r, path: radio.rssi}]", `s/d {"v":{},"radio":{"rssi":null}}`, "d ~0s r=null"},
		{"a name that nothing reads", json, `s/d {"other":null}`, "ignored"},
	})
	check(t, everything, []row{{"only where asked for", json, `s/d {"a":null,"b":"unknown"}`, "ignored"}})
}

func TestAnEndedValueIsStillReportedAndKeepsItsSpelling(t *testing.T) {
	d := decoder(t, `topic: "s/{device}"`, payload.Wanted{All: true, Texts: []string{"state", "fault"}, Ends: true})
	var fields []stream.Field
	d.Decode([]byte("s/d"), []byte(`{"state":"unknown","fault":"none","w":null}`), 1, func(r *stream.Reading) { fields = slices.Clone(r.Fields) })
	want := []stream.Field{{Name: "fault", Value: stream.Text("none")}, {Name: "state", Value: stream.Value{}.Spelled("unknown")}, {Name: "w"}}
	if skips := d.Skips(); !slices.Equal(fields, want) || len(skips) != 1 || skips[0].Name != "w" {
		t.Errorf("got %v, and skipped %v", fields, skips)
	}
}

func TestSparkplugValuesEnd(t *testing.T) {
	at := func(seconds uint64) string { return varint(1, (1741942800+seconds)*1000) }
	null, historical, transient := varint(7, 1), varint(5, 1), varint(6, 1)
	d := decoder(t, "preset: sparkplug-b", withEnds)
	// The node's clock is ten minutes behind the gateway's.
	for _, step := range []struct {
		second        time.Duration
		message, want string
	}{
		{0, "NBIRTH/n " + at(0) + session(7), ""},
		{0, "DBIRTH/n/a " + at(0) + metric(named("t"), alias(1), integer(1)) + metric(named("x"), alias(2), transient, integer(1)), "g,n,a @0s t=1"},
		{0, "DBIRTH/n/b " + at(0) + metric(named("t"), alias(3), null), "g,n,b @0s t=null"},
		{1, "DDATA/n/a " + at(1) + metric(alias(1), integer(0), qualityOf(0)) + metric(alias(2), integer(2)), "g,n,a @1s t=null"},
		{2, "DDATA/n/a " + at(2) + metric(alias(1), historical, integer(5)) + metric(named("u"), integer(6)), "g,n,a @2s t=5 historical; g,n,a @2s u=6"},
		{3, "DDATA/n/a " + at(3) + metric(alias(1), qualityOf(192)), ""},
		{4, "DDATA/n/unborn " + at(4) + metric(named("t"), integer(1)), "g,n,unborn @4s t=1"},
		{9, "DDEATH/n/b " + at(5), "g,n,b @5s gone"},
		{9, "DDATA/n/b " + at(9) + metric(alias(3), integer(1)), ""},
		{20, "NDEATH/n " + at(0) + session(6), ""},
		{60, "NDEATH/n " + at(0) + session(7), "g,n, @1m0s gone; g,n,a @1m0s gone; g,n,b @1m0s gone; g,n,unborn @1m0s gone"},
		{70, "NBIRTH/n " + at(70) + session(8), ""},
		{99, "NDEATH/n " + at(80) + session(8), "g,n, @1m20s gone"},
		{99, "NDEATH/other " + at(0) + session(1), "g,other, ~1m39s gone"},
	} {
		topic, body, _ := strings.Cut("spBv1.0/g/"+step.message, " ")
		var got []string
		d.Decode([]byte(topic), []byte(body), arrival.Add(step.second*time.Second).UnixNano(), func(r *stream.Reading) {
			text := show(r)
			if r.Historical {
				text += " historical"
			}
			if r.Gone {
				text += " gone"
			}
			got = append(got, text)
		})
		if strings.Join(got, "; ") != step.want {
			t.Errorf("%s at %d s: got %q, want %q", topic, step.second, got, step.want)
		}
		if err := d.Restore(d.AppendState(nil)); err != nil {
			t.Fatal(err)
		}
	}
}
