package payload_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"weir/payload"
	"weir/stream"
)

// story feeds each message, which is followed by what it gives, and restarts the decoder in between or never.
func story(t *testing.T, keys string, wanted payload.Wanted, steps ...string) {
	t.Helper()
	for _, restarts := range []bool{false, true} {
		d := decoder(t, keys, wanted)
		for i := 0; i < len(steps); i += 2 {
			if got := feed(d, steps[i]); got != steps[i+1] {
				t.Errorf("%s, restarts %v: %q\n got %s\nwant %s", keys, restarts, steps[i], got, steps[i+1])
			}
			if restarts {
				d = restored(t, d, keys, wanted)
			}
		}
	}
}

// restored returns a new decoder with the old one's saved state.
func restored(t *testing.T, d *payload.Decoder, keys string, wanted payload.Wanted) *payload.Decoder {
	t.Helper()
	next := decoder(t, keys, wanted)
	if err := next.Restore(d.AppendState(nil)); err != nil {
		t.Fatal(err)
	}
	return next
}

func TestTwoFieldsNeverShareAName(t *testing.T) {
	story(t, "preset: esphome", everything,
		"plug/sensor/power/state 1800", "plug ~0s power=1800",
		"plug/switch/power/state ON", "plug ~0s power_switch=1",
		"plug/sensor/power_switch/state 3", "plug ~0s power_switch_sensor=3",
		"plug/sensor/power/state 1700", "plug ~0s power=1700",
		"lamp/switch/power/state OFF", "lamp ~0s power=0")
	motor := func(name string, value uint32) string { return metric(named(name), integer(value)) }
	story(t, "preset: sparkplug-b", everything,
		"spBv1.0/g/DDATA/n/a "+motor("Motor/Speed", 1)+motor("Motor_Speed", 2), "g,n,a ~0s Motor_Speed=1 Motor_Speed_2=2",
		"spBv1.0/g/DDATA/n/a "+motor("Motor_Speed", 3), "g,n,a ~0s Motor_Speed_2=3",
		"spBv1.0/g/DDATA/n/b "+motor("Motor_Speed", 4)+motor("Motor/Speed", 5), "g,n,b ~0s Motor_Speed=4 Motor/Speed=5")
	story(t, "preset: homie", everything,
		"homie/d/tank_top/temp 1", "d ~0s tank_top_temp=1",
		"homie/d/tank/top_temp 2", "d ~0s tank/top_temp=2")
	story(t, "preset: kepware", everything,
		`iotgateway {"values":[{"id":"c.d.Motor.Speed","v":1},{"id":"c.d.Motor_Speed","v":2}]}`, "c.d ~0s Motor_Speed=1 Motor_Speed_2=2")
	story(t, "preset: azure-array", everything,
		`devices/d/messages/events/ [{"NodeId":"i=1","DisplayName":"T","Value":{"Value":1}},{"NodeId":"i=2","DisplayName":"T","Value":{"Value":2}}]`, "d ~0s T=1 T_i=2=2")
	story(t, "preset: senml", everything,
		`senml/x [{"bn":"d","n":"t","u":"Cel","v":20},{"n":"t","u":"K","v":293}]`, "d ~0s t=20 t_K=293",
		`senml/x [{"bn":"d","n":"t","v":21},{"n":"p","v":5}]`, "d ~0s t=21 p=5",
		`senml/x [{"bn":"d","n":"p","s":900}]`, "d ~0s p_sum=900")
}

func TestTwoDevicesNeverShareAName(t *testing.T) {
	uplink := func(application string) string {
		return fmt.Sprintf(`v3/%s@ttn/devices/d/up {"end_device_ids":{"device_id":"d"},"uplink_message":{"decoded_payload":{"t":1}}}`, application)
	}
	story(t, "preset: things-stack", everything, uplink("a"), "d ~0s t=1", uplink("b"), "d@b@ttn ~0s t=1", uplink("a"), "d ~0s t=1")
	story(t, `preset: things-stack, topic: "v3/{app}/devices/{device}/up"`, everything, uplink("a"), "a@ttn,d ~0s t=1", uplink("b"), "b@ttn,d ~0s t=1")
	story(t, "preset: things-stack, origin: null", everything, uplink("a"), "d ~0s t=1", uplink("b"), "d ~0s t=1")
	story(t, "preset: opcua-json", everything,
		`opcua/json/data/x {"PublisherId":"p","Messages":[{"DataSetWriterName":"w","Payload":{"a":1,"b":2}}]}`, "w ~0s a=1 b=2",
		`opcua/json/data/x {"PublisherId":"q","Messages":[{"DataSetWriterName":"w","Payload":{"a":3,"b":4}}]}`, "w@q ~0s a=3 b=4",
		`opcua/json/data/y {"DataSetWriterId":1,"Payload":{"a":1}}`, "1 ~0s a=1",
		`opcua/json/data/z {"DataSetWriterId":1,"Payload":{"a":2}}`, "1@z ~0s a=2")
	story(t, "preset: senml", everything,
		`senml/a [{"bn":"room:","n":"t","v":1}]`, "room ~0s t=1",
		`senml/a/more [{"bn":"room:","n":"co2","v":2}]`, "room ~0s co2=2",
		`senml/b [{"bn":"room:","n":"rh","v":3},{"n":"t","v":4}]`, "room@b ~0s rh=3 t=4",
		`senml/b [{"bn":"room:","n":"rh","v":5}]`, "room@b ~0s rh=5",
		`senml/a [{"bn":"room:","n":"rh","v":6}]`, "room ~0s rh=6")
	story(t, "preset: kepware", everything,
		`iotgateway/a {"values":[{"id":"c.d.x","v":1}]}`, "c.d ~0s x=1",
		`iotgateway/slow {"values":[{"id":"c.d.y","v":2}]}`, "c.d ~0s y=2",
		`iotgateway/b {"values":[{"id":"c.d.x","v":3}]}`, "c.d@b ~0s x=3")
}

func TestTheSeriesOfLineProtocolStayApart(t *testing.T) {
	const telegraf = `topic: "telegraf/{device}/#", format: line`
	story(t, telegraf, everything,
		"telegraf/gw1/disk disk,path=/ used_percent=10", "gw1 ~0s used_percent=10",
		"telegraf/gw1/disk disk,path=/data used_percent=90", "gw1@disk,path=/data ~0s used_percent=90",
		"telegraf/gw1/mem mem used_percent=50", "gw1@mem ~0s used_percent=50",
		"telegraf/gw1/all disk,path=/ used_percent=11\nsystem load=1\nmem used_percent=51", "gw1 ~0s used_percent=11 load=1; gw1@mem ~0s used_percent=51")
	story(t, telegraf+", key: [device]", everything, "telegraf/gw1/x cpu,n=0 v=1\ncpu,n=1 v=2", "gw1 ~0s v=1; gw1 ~0s v=2")
	story(t, "preset: line-protocol", everything, "lp/x air,device=d t=1\nwater,device=d t=2", "d ~0s t=1; d@water,device=d ~0s t=2")
}

func TestARenamingIsReported(t *testing.T) {
	d := decoder(t, "preset: esphome", everything)
	for range 3 {
		feed(d, "plug/sensor/power/state 1")
		feed(d, "plug/switch/power/state ON")
	}
	if skips := d.Skips(); len(skips) != 1 || skips[0].Name != "power" || skips[0].Count != 1 || !strings.Contains(skips[0].Reason, `"power_switch"`) {
		t.Errorf("got %v", skips)
	}
}

// Each signal's value is its own number, so that a name with two values has merged two.
func TestEachSignalHasOneNameAndEachNameOneSignal(t *testing.T) {
	for keys, message := range map[string]func(a, b, c string, value int) string{
		"preset: esphome": func(a, b, c string, v int) string { return fmt.Sprintf("d/%s/%s_%s/state %d", a, b, c, v) },
		"preset: homie":   func(a, b, c string, v int) string { return fmt.Sprintf("homie/d/%s/%s/%s %d", a, b, c, v) },
		"preset: line-protocol": func(a, b, c string, v int) string {
			return fmt.Sprintf("lp/x %s,device=d,k=%s v=%d,%s=%[3]d", a, b, v, c)
		},
	} {
		random, words := rand.New(rand.NewPCG(1, 2)), []string{"a", "b", "2", "a_a", "a_b", "a_2"}
		d, signalOf, nameOf := decoder(t, keys, everything), map[string]float64{}, map[float64]string{}
		for step := range 2000 {
			a, b, c := random.IntN(6), random.IntN(6), random.IntN(6)
			signal := a*36 + b*6 + c
			switch keys {
			case "preset: line-protocol":
				signal -= c
			case "preset: esphome":
				c, signal = 0, signal-c
			}
			topic, body, _ := strings.Cut(message(words[a], words[b], words[c], signal), " ")
			d.Decode([]byte(topic), []byte(body), 1, func(r *stream.Reading) {
				name, value := string(r.Device)+r.Fields[0].Name, r.Fields[0].Value.Float()
				if earlier, known := signalOf[name]; known && earlier != value || nameOf[value] != "" && nameOf[value] != name {
					t.Fatalf("%s: %q is the signal %v, and was %v, which was %q", keys, name, value, earlier, nameOf[value])
				}
				signalOf[name], nameOf[value] = value, name
			})
			if step%500 == 0 {
				d = restored(t, d, keys, everything)
			}
		}
		if len(signalOf) < 36 {
			t.Errorf("%s: only %d signals were read", keys, len(signalOf))
		}
	}
}

func TestSignalsStayApartWhenThereIsNoRoomToRememberEachDevice(t *testing.T) {
	d := decoder(t, "preset: esphome", everything)
	for i := range 160_000 {
		d.Decode(fmt.Appendf(nil, "d%d/sensor/power/state", i), []byte("1"), 1, func(*stream.Reading) {})
	}
	got := feed(d, "new/sensor/power/state 1") + "; " + feed(d, "new/switch/power/state 0") + "; " + feed(d, "d0/switch/power/state 0")
	if size := len(d.AppendState(nil)); got != "new ~0s power=1; new ~0s power_switch=0; d0 ~0s power_switch=0" || size > 2<<20 {
		t.Errorf("got %s, with %d bytes of state", got, size)
	}
}

func TestTheItemsOfAListGoByTheirNames(t *testing.T) {
	uplink := func(decoded string) string {
		return `v3/a/devices/d/up {"uplink_message":{"decoded_payload":` + decoded + `}}`
	}
	story(t, "preset: things-stack", everything,
		uplink(`{"m":[{"measurementId":4097,"measurementValue":21},{"measurementId":4098,"measurementValue":60}]}`), "d ~0s m_4097_measurementValue=21 m_4098_measurementValue=60",
		uplink(`{"m":[{"measurementId":4098,"measurementValue":61},{"measurementId":4101,"measurementValue":9}]}`), "d ~0s m_4098_measurementValue=61 m_4101_measurementValue=9",
		uplink(`{"m":[[{"type":"t","v":1}],[{"type":"h","v":2},{"type":"t","v":3}]]}`), "d ~0s m_t_v=1 m_h_v=2 m_t_2_v=3",
		uplink(`[{"channel":1,"type":"t","v":1},{"type":"t","channel":2,"v":2}]`), "d ~0s value_t_1_v=1 value_t_2_v=2",
		uplink(`{"xyz":[1,2],"probes":[{"t":3}]}`), "d ~0s xyz_0=1 xyz_1=2 probes_0_t=3")
	story(t, "preset: chirpstack", everything,
		`application/a/device/d/event/up {"object":{"m":[{"name":"t","v":1}]}}`, "d ~0s m_t_v=1",
		`application/a/device/d/event/up {"object":{"m":[{"name":"h","v":2}]}}`, "d ~0s m_h_v=2")
}

func TestWhatIsSentTwiceOnAirCountsOnce(t *testing.T) {
	event := func(second int, values string) string {
		return fmt.Sprintf(`rtl_433/gw%d/events {"time":"%d","model":"m","id":1,%s,"rssi":-%[1]d,"sequence_num":%[1]d}`, second, 1741942800+second, values)
	}
	story(t, "preset: rtl_433", payload.Wanted{Numbers: []string{"t", "open"}},
		event(4, `"t":5,"h":70`), "m,,1 @4s t=5",
		event(4, `"t":5,"h":70`), "ignored",
		event(4, `"wind":1`), "ignored",
		event(5, `"t":5,"h":70`), "ignored",
		event(5, `"t":5,"h":71`), "m,,1 @5s t=5",
		event(9, `"t":5,"h":71`), "m,,1 @9s t=5",
		event(10, `"open":1`), "m,,1 @10s open=1",
		event(10, `"open":0`), "m,,1 @10s open=0",
		event(11, `"open":1`), "m,,1 @11s open=1")
	story(t, "preset: rtl_433, repeats: null", payload.Wanted{Numbers: []string{"t"}}, event(4, `"t":5`), "m,,1 @4s t=5", event(4, `"t":5`), "m,,1 @4s t=5")
	story(t, "preset: ruuvi", payload.Wanted{Numbers: []string{"t"}},
		`ruuvi/g1/d {"gw_mac":"g1","rssi":-1,"ts":1741942801,"t":1,"measurementSequenceNumber":7}`, "d @1s t=1",
		`ruuvi/g2/d {"gw_mac":"g2","rssi":-2,"ts":1741942802,"t":1,"measurementSequenceNumber":7}`, "ignored",
		`ruuvi/g2/d {"gw_mac":"g2","rssi":-2,"ts":1741942803,"t":1,"measurementSequenceNumber":8}`, "d @3s t=1")
}

func TestAShellyCountsEachChangeOnceWhicheverOutputsItHas(t *testing.T) {
	for _, outputs := range []string{"rpc", "status", "rpc status", "status rpc"} {
		d, counted, now := decoder(t, "preset: shelly-gen2", everything), 0, arrival
		for change := range 200 {
			now = now.Add(20 * time.Second)
			values := fmt.Sprintf(`{"id":0,"apower":%d}`, change/2%3) // often the same twice running
			for output := range strings.FieldsSeq(outputs) {
				topic, body := "d/status/switch:0", values
				if output == "rpc" {
					topic, body = "d/events/rpc", fmt.Sprintf(`{"params":{"ts":%d,"switch:0":%s}}`, now.Unix(), values)
				}
				d.Decode([]byte(topic), []byte(body), now.UnixNano(), func(r *stream.Reading) { counted += len(r.Fields) })
				if change%7 == 0 {
					d = restored(t, d, "preset: shelly-gen2", everything)
				}
			}
		}
		if counted != 200 {
			t.Errorf("%s: 200 values were counted as %d", outputs, counted)
		}
	}
}

func TestFirmwareIsNoReading(t *testing.T) {
	check(t, everything, []row{
		{"zigbee2mqtt", "preset: zigbee2mqtt, time: null",
			`zigbee2mqtt/d {"update":{"installed_version":6683,"latest_version":672539,"progress":9,"remaining":7},"sw_version":"2.4","last_seen":1741942801000,"update_frequency":5}`, "d ~0s update_frequency=5"},
	})
}
