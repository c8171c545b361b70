package payload_test

import (
	"encoding/hex"
	"math"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func TestLineProtocol(t *testing.T) {
	const line = `topic: s, format: line`
	check(t, everything, []row{
		{"each series is a device", line, "s m,a=1 v=1i 1741942801000000000\r\nm,a=2 v=T,s=\"x\"\r\n", "m,a=1 @1s v=1; m,a=2 ~0s v=1"},
		{"two series never read the same", line, `s m,a=1\,b\=2 v=1` + "\nm,a=1,b=2 v=2", `m,a=1\,b\=2 ~0s v=1; m,a=1,b=2 ~0s v=2`},
		{"a tag as the key", line + ", key: [a]", `s m,a=1,b=2 v=1 1741942801`, "1(m,a=1,b=2,1) @1s v=1"},
		{"the measurement in the name", line + ", labels: [id, {name: field, path: _measurement}]", "s cpu,id=x v=1\nmem,id=x v=2", "x ~0s cpu_v=1 mem_v=2"},
		{"a bad line among good", line, "s m v=1,w=\nm v=1x\nm v=3", "m ~0s v=3"},
		{"only bad lines", line, "s m v=", "refused: not valid line protocol: at line 1:5"},
		{"a comment", line, "s # hello", "ignored"},
	})
}

func TestCSV(t *testing.T) {
	const columns = `topic: s, format: csv, key: [id], csv: {columns: [id, a, b]`
	check(t, everything, []row{
		{"a header in each message", `topic: s, format: csv, key: [id]`, "s \ufeffid,a\r\n\r\n,\r\nx,1\r\n", "x ~0s a=1"},
		{"but it has none", `topic: s, format: csv`, "s x,1\ny,2", "refused: the first row has numbers"},
		{"a header reorders its message", columns + "}", "s x,1,2\nb,id,a\n3,y,4", "x ~0s a=1 b=2; y ~0s b=3 a=4"},
		{"quotes", columns + "}", "s  \"x \"\"1\"\",\n\\\" , 1 ,\"2\"", "x \"1\",\n\\ ~0s a=1 b=2"},
		{"decimal commas", columns + `, separator: ";"}`, "s 1,0;1,5;2.5", "1,0 ~0s a=1.5 b=2.5"},
		{"tabs", columns + `, separator: "\t"}`, "s x\t\t2", "x ~0s b=2"},
		{"cut off", columns + "}", "s x,1", "refused: a row has more or fewer cells"},
		{"cut off in quotes", columns + "}", `s x,1,"2`, "refused: a row has more or fewer cells"},
	})
}

func unhex(text string) string {
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return string(b)
}

// senmlCBOR is [{bn: "d:", bt: 1741942800, n: "t", v: 1.5 as a half float}, {n: "t", t: 1, v: 273.15 as a decimal fraction}].
var senmlCBOR = unhex("82 a4 21 62643a 22 1a67d3f010 00 6174 02 f93e00 a3 00 6174 06 01 02 c48221196ab3")

func TestCBOR(t *testing.T) {
	const cbor = env + ", format: cbor"
	check(t, everything, []row{
		{"a tagged time and every kind of number", cbor, "s/d " + unhex("a6 627473 c11a67d3f011 6161 3863 6162 fa47c35000 6163 fb3ff199999999999a 6164 f5 6165 f97e00"),
			"d @1s a=-100 b=100000 c=1.1 d=1"},
		{"indefinite lengths, bytes and null", cbor, "s/d " + unhex("bf 7f61616122ff 9f0102ff 6162 420102 6163 f6 ff"), `d ~0s a"_0=1 a"_1=2`},
		{"a length past the end", cbor, "s/d " + unhex("9b ffffffffffffffff 01"), "refused: not valid CBOR"},
		{"a tail", cbor, "s/d " + unhex("01 01"), "refused: not valid CBOR"},
		{"nesting", cbor, "s/d " + strings.Repeat("\x81", 33) + "\x01", "refused: the message is nested"},
	})
	d := decoder(t, "preset: senml", everything)
	for size := 1; size < len(senmlCBOR); size++ {
		if got := feed(d, "senml/x "+senmlCBOR[:size]); !strings.HasPrefix(got, "refused") {
			t.Errorf("its first %d bytes give %s", size, got)
		}
	}
}

func TestSenML(t *testing.T) {
	const senml = "preset: senml"
	check(t, everything, []row{
		{"CBOR", senml, "senml/x " + senmlCBOR, "d @0s t=1.5; d @1s t=273.15"},
		{"with no base name the topic is the device", senml, `senml/x [{"n":"t","v":1}]`, "senml/x ~0s t=1"},
		{"a whole URN in the name", senml, `senml/x [{"n":"urn:dev:ow:10","u":"Cel","v":1},{"n":"urn:dev:ow:11:t","v":2}]`, "urn:dev:ow:10 ~0s Cel=1; urn:dev:ow:11 ~0s t=2"},
		{"told apart by unit", senml, `senml/x [{"bn":"d","bu":"%RH","v":20},{"u":"lon","v":24}]`, "d ~0s %RH=20 lon=24"},
		{"a value and a sum", senml, `senml/x [{"bn":"d/","bs":100,"n":"p","v":1,"s":5}]`, "d ~0s p=1 p_sum=105"},
		{"a device in the topic too", `topic: "s/{device}", format: senml`, `s/d [{"bn":"a:","n":"t","v":1},{"bn":"b:","n":"t","v":2}]`, "d,a ~0s t=1; d,b ~0s t=2"},
		{"a key that must be understood", senml, `senml/x [{"n":"t","v":1},{"n":"t","v":1,"new_":2}]`, "refused: the SenML pack has a key"},
		{"not a pack", senml, `senml/x {"n":"t","v":1}`, "refused: not a SenML pack"},
	})
}

func varint(number protowire.Number, value uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value))
}

func nested(number protowire.Number, parts ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), strings.Join(parts, "")))
}

func metric(parts ...string) string { return nested(2, parts...) }
func named(name string) string      { return nested(1, name) }
func alias(number uint64) string    { return varint(2, number) }
func datatype(code uint64) string   { return varint(4, code) }
func integer(value uint32) string   { return varint(10, uint64(value)) }
func session(number uint64) string  { return metric(named("bdSeq"), datatype(4), varint(11, number)) }
func qualityOf(code uint64) string {
	return nested(9, nested(1, "engUnit"), nested(1, "Quality"), nested(2, nested(8, "bar")), nested(2, varint(3, code)))
}

var sentAt = varint(1, 1741942801000)

func TestSparkplug(t *testing.T) {
	d := decoder(t, "preset: sparkplug-b", everything)
	data := "spBv1.0/g/DDATA/n/d " + metric(alias(1), integer(0xFF)) + sentAt
	birth := "spBv1.0/g/DBIRTH/n/d " + sentAt + metric(named("a/b"), alias(1), datatype(1), integer(1)) + metric(named("u"), datatype(7), integer(2)) +
		metric(named("l"), datatype(4), varint(11, 3))
	for _, step := range []struct{ name, message, want string }{
		{"an alias before its birth", data, "refused: no birth"},
		{"a name needs none", "spBv1.0/g/DDATA/n/d " + metric(named("x"), datatype(3), integer(math.MaxUint32)), "g,n,d ~0s x=-1"},
		{"unless its sign is in doubt", "spBv1.0/g/DDATA/n/d " + metric(named("x"), integer(math.MaxUint32)), "refused: no birth"},
		{"a node's own metric", "spBv1.0/g/NBIRTH/n " + sentAt + session(7) + metric(named("cpu"), datatype(3), integer(4)), "g,n, @1s cpu=4"},
		{"birth", birth, "g,n,d @1s a_b=1 u=2 l=3"},
		{"the birth gives the sign", data, "g,n,d @1s a_b=-1"},
		{"by name too", "spBv1.0/g/DDATA/n/d " + metric(named("u"), integer(math.MaxUint32)) + metric(named("l"), varint(11, math.MaxUint64)), "g,n,d ~0s u=4.294967295e+09 l=-1"},
		{"another node has other aliases", strings.Replace(data, "/n/", "/m/", 1), "refused: no birth"},
		{"quality", "spBv1.0/g/DDATA/n/d " + metric(alias(1), integer(1), qualityOf(500)) + metric(named("u"), integer(2), qualityOf(192)), "g,n,d ~0s u=2"},
		{"a template's members", "spBv1.0/g/DDATA/n/d " + metric(named("m"), nested(18, metric(named("x"), integer(1)), metric(named("y"), integer(2)))), "g,n,d ~0s m_x=1 m_y=2"},
		{"but not its definition's", "spBv1.0/g/DDATA/n/d " + metric(named("m"), nested(18, metric(named("x"), integer(1)), varint(5, 1))), "ignored"},
		{"a command", "spBv1.0/g/DCMD/n/d " + metric(alias(1), integer(1)), "ignored"},
		{"a host's state", `spBv1.0/STATE/host {"online":true}`, "ignored"},
		{"cut short", data[:len(data)-1], "refused: not a Sparkplug B payload"},
		{"an earlier session's death", "spBv1.0/g/NDEATH/n " + session(6), "ignored"},
		{"changes nothing", data, "g,n,d @1s a_b=-1"},
		{"this session's death", "spBv1.0/g/NDEATH/n " + session(7), "ignored"},
		{"ends its aliases", data, "refused: no birth"},
		{"born again", birth, "g,n,d @1s a_b=1 u=2 l=3"},
		{"a birth that cannot be read", birth[:len(birth)-1], "refused: not a Sparkplug B payload"},
		{"ends them too", data, "refused: no birth"},
	} {
		if got := feed(d, step.message); got != step.want && (!strings.HasPrefix(step.want, "refused") || !strings.HasPrefix(got, step.want)) {
			t.Errorf("%s: got %s, want %s", step.name, got, step.want)
		}
		if err := d.Restore(d.AppendState(nil)); err != nil {
			t.Fatal(err)
		}
	}
	feed(d, birth)
	if state := d.AppendState(nil); d.Restore(state[:len(state)-1]) == nil || len(d.AppendState(nil)) > 0 {
		t.Error("a damaged state was accepted")
	}
}

func TestABirthServesThePipelinesOtherTopics(t *testing.T) {
	d := decoder(t, `topic: "spBv1.0/g/DDATA/#", format: sparkplug, also: [{topic: "spBv1.0/g/DBIRTH/#", format: sparkplug}]`, everything)
	feed(d, "spBv1.0/g/DBIRTH/n/d "+metric(named("a"), alias(1), datatype(1)))
	if got := feed(d, "spBv1.0/g/DDATA/n/d "+metric(alias(1), integer(0xFF))); got != "g,n,d ~0s a=-1" {
		t.Errorf("got %s", got)
	}
}

func TestBirthsOfDiskFormat1Restore(t *testing.T) {
	// Version 1; the node spBv1.0/g/n; the device d; bdSeq 0; one type, of a; one alias, of a.
	state := unhex("01 0b 73704276312e302f672f6e 0164 00 01 016101 01 016105")
	d := decoder(t, "preset: sparkplug-b", everything)
	if err := d.Restore([]byte(state)); err != nil {
		t.Fatal(err)
	}
	for range 2 { // and again from today's form
		if got := feed(d, "spBv1.0/g/DDATA/n/d "+metric(alias(5), integer(0xFF))); got != "g,n,d ~0s a=-1" {
			t.Errorf("got %s", got)
		}
		if err := d.Restore(d.AppendState(nil)); err != nil {
			t.Fatal(err)
		}
	}
}

// These messages are model-written, after each family's documented shapes.
func TestPresetsBeyondTheirSamples(t *testing.T) {
	check(t, everything, []row{
		{"tasmota's epoch time", "preset: tasmota", `tele/d/SENSOR {"Time":1741942801,"ATC1":{"mac":"112233445566","Temperature":2}}`, "d @1s ATC1_Temperature=2"},
		{"tasmota on other topics", `preset: tasmota, topic: "{device}/tele/SENSOR"`, `d/tele/SENSOR {"A":{"Id":"0123","T":2}}`, "d ~0s A_T=2"},
		{"zigbee device information", "preset: zigbee2mqtt", `zigbee2mqtt/d {"device":{"networkAddress":1,"zclVersion":3,"manufacturerID":4},"device_temperature":30}`, "d ~0s device_temperature=30"},
		{"a zigbee command for one property", "preset: zigbee2mqtt", `zigbee2mqtt/a/b/set/state ON`, "ignored"},
		{"a zigbee device under a bridge", "preset: zigbee2mqtt", `zigbee2mqtt/garden/bridge {"a":1}`, "garden/bridge ~0s a=1"},
		{"a shelly roller's command", "preset: shelly-gen1", `shellies/d/roller/0/command/pos 40`, "ignored"},
		{"a shelly's system status", "preset: shelly-gen2", `d/events/rpc {"params":{"ts":1741942801,"sys":{"mac":"112233445566","unixtime":1},"wifi":{"rssi":-5}}}`, "d @1s wifi_rssi=-5"},
		{"an own topic replaces the preset's others", `preset: shelly-gen2, topic: "home/{device}/events/rpc"`, `d/status/switch:0 {"apower":1}`, "unmatched"},
		{"home assistant is not esphome", "preset: esphome", `homeassistant/sensor/x/state 1`, "ignored"},
		{"homie 5", "preset: homie", `homie/5/d/node/t 1`, "d ~0s node_t=1"},
		{"homie's own attributes", "preset: homie", `homie/d/$stats/uptime 1`, "ignored"},
		{"chirpstack 3", "preset: chirpstack", `application/1/device/0a/event/up {"devEUI":"Cg==","publishedAt":"2025-03-14T09:00:01Z","object":{"a":1}}`, "0a @1s a=1"},
		{"rtl_433 with a zone and no id", "preset: rtl_433, repeats: null", `rtl_433/g/events {"time":"2025-03-14 10:00:01.5+0100","protocol":19,"model":"M","rssi":-1}`, "M,, @1.5s rssi=-1"},
		{"a victron serial of digits", "preset: victron", `N/p/system/0/Serial {"value":"112233445566"}`, "ignored"},
		{"thingsboard without values", "preset: thingsboard", `v1/gateway/telemetry {"d":[{"a":1}],"e":[{"ts":1741942801000,"b":2}]}`, "d ~0s a=1; e @1s b=2"},
		{"azure with no display name", "preset: azure-array", `devices/d/messages/events/$.ct=json {"NodeId":"i=1","Value":{"Value":{"Type":"Double","Body":2},"StatusCode":{"Symbol":"GoodClamped","Code":3145728}}}`, "d ~0s i=1=2"},
		{"opcua writers with numbers alone", "preset: opcua-json", `opcua/json/data/p {"PublisherId":"p","Messages":[{"DataSetWriterId":1,"Payload":{"Status":"Running","a":1,"b":{"Value":2,"StatusCode":2147483648}}}]}`, "p/1 ~0s a=1"},
		{"a lone opcua data set", "preset: opcua-json", `opcua/json/data/p {"DataSetWriterName":"w","Timestamp":"2025-03-14T09:00:01Z","Payload":{"a":{"Value":[1,2]}}}`, "w @1s a_0=1 a_1=2"},
		{"a line with no device tag", "preset: line-protocol", `lp/x cpu,host=a v=1`, "cpu,host=a ~0s v=1"},
	})
}
