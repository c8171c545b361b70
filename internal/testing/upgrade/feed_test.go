package upgrade

import (
	"fmt"
	"math/rand/v2"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// The feed is in rounds, one for each second of the gateway's time.
const (
	epoch  = int64(1767225600_000) // 2026-01-01, in ms
	rounds = 150

	outage         = 25 // north's upstreams take nothing from this round on
	lastCheckpoint = 70
	upgrade        = 75 // the first round that the present code takes; inside every window
)

const stateTTL = 2 * time.Hour

// message is what a device publishes. The model reads the fields after payload.
type message struct {
	topic, payload string
	kind, device   string
	ms             int64
	value, meter   float64
	repeat         bool // the device has sent it before
}

// feed is a site's messages. Each kind of device leaves its own kind of state at the upgrade.
type feed struct {
	prelude []message // before a silence longer than state_ttl
	rounds  [rounds][]message

	random   *rand.Rand
	meters   map[string]float64
	sequence int
}

func newFeed() *feed {
	f := &feed{random: rand.New(rand.NewPCG(1, 0)), meters: map[string]float64{}}
	longAgo := epoch - (2 * stateTTL).Milliseconds()
	f.prelude = []message{f.reading("stray", "expired", longAgo), f.reading("stray", "expired", longAgo+1000)}
	for round := range rounds {
		now := epoch + int64(round)*1000
		send := func(m message) { f.rounds[round] = append(f.rounds[round], m) }
		jittered := func() int64 { return now - f.random.Int64N(1000) }

		send(f.reading("steady", "a", jittered()))
		if round%3 == 0 {
			send(f.reading("steady", "b", jittered()))
		}
		if round%20 >= 8 { // in bursts, for sessions
			send(f.reading("steady", "c", jittered()))
		}
		// This one's link goes down, so its windows are previewed. It returns with the rest of their readings.
		const linkDown, linkUp = 44, upgrade + 2
		if round%2 == 0 {
			arrival := round
			if round > linkDown {
				arrival = max(round, linkUp)
			}
			f.rounds[arrival] = append(f.rounds[arrival], f.reading("quiet", "q", now))
		}
		if round%2 == 0 {
			send(f.reading("stray", "straggler", now))
		}
		switch round {
		case lastCheckpoint - 1, upgrade - 1, upgrade + 1: // its window is long gone, so these share a supplement
			send(f.reading("stray", "straggler", epoch+int64(round)))
		case upgrade + 5: // into the window that its key had when it expired
			send(f.reading("stray", "expired", longAgo+2000))
		case upgrade: // only the stored state knows that this is a duplicate
			again := f.rounds[lastCheckpoint-1][0]
			again.repeat = true
			send(again)
		}
		if round == 0 {
			send(message{topic: "spBv1.0/works/NBIRTH/edge", payload: sparkplug(now, nil)})
			send(sparkplugReading("DBIRTH", now, -1))
		} else if round%4 == 0 {
			send(sparkplugReading("DDATA", now, int32(f.random.IntN(40)-30)))
		}
	}
	return f
}

func (f *feed) reading(kind, device string, ms int64) message {
	f.sequence++
	f.meters[device] += float64(1+f.random.IntN(8)) / 4
	m := message{kind: kind, device: device, ms: ms, value: float64(f.random.IntN(80)) / 4, meter: 1000 + f.meters[device]}
	group := "s"
	if kind == "stray" {
		group = "x" // which most jobs do not read
	}
	m.topic = fmt.Sprintf("%s/%s/%s", group, kind, device)
	m.payload = fmt.Sprintf(`{"ts":%d,"v":%v,"kwh":%v,"w":%d,"n":%d}`, ms, m.value, m.meter, 1+f.sequence%3, f.sequence)
	return m
}

// all returns the messages in the order of their arrival.
func (f *feed) all() []message {
	all := append([]message(nil), f.prelude...)
	for _, round := range f.rounds {
		all = append(all, round...)
	}
	return all
}

// sparkplugReading has one metric. Only a birth gives its name, and says that its number is signed.
func sparkplugReading(verb string, ms int64, value int32) message {
	const nameField, aliasField, typeField, intField, typeInt32 = 1, 2, 4, 10, 3
	metric := appendVarint(appendVarint(nil, aliasField, 7), intField, uint64(uint32(value)))
	if verb == "DBIRTH" {
		metric = protowire.AppendString(protowire.AppendTag(metric, nameField, protowire.BytesType), "v")
		metric = appendVarint(metric, typeField, typeInt32)
	}
	return message{
		topic: "spBv1.0/works/" + verb + "/edge/pump", payload: sparkplug(ms, metric),
		kind: "sparkplug", device: "pump", ms: ms, value: float64(value),
	}
}

func sparkplug(ms int64, metric []byte) string {
	const timeField, metricField = 1, 2
	payload := appendVarint(nil, timeField, uint64(ms))
	if metric != nil {
		payload = protowire.AppendBytes(protowire.AppendTag(payload, metricField, protowire.BytesType), metric)
	}
	return string(payload)
}

func appendVarint(b []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), value)
}
