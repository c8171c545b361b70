package sim

import (
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	epoch   = int64(1767225600 * time.Second) // 2026-01-01
	devices = 3
)

// message is what a device publishes. The model reads the fields after payload.
type message struct {
	topic, payload string
	device         string
	ms             int64
	value          float64
	timed, bad     bool
}

// newFeed returns a site's messages. In a tidy one, no reading is more than 2 s out of order.
// An untidy one adds stragglers, a backlog, a clock that is ahead and wild timestamps.
func newFeed(seed uint64, tidy bool) []message {
	random := rand.New(rand.NewPCG(seed, 2))
	var clocks [devices]int64
	for d := range clocks {
		clocks[d] = epoch / 1e6
	}
	if !tidy {
		clocks[0] += 10 * 60_000
	}
	var feed []message
	for n := range 60 + random.IntN(100) {
		d := random.IntN(devices)
		clocks[d] += 1 + random.Int64N(3000)
		if random.IntN(20) == 0 {
			clocks[d] += 15_000
		}
		m := message{device: fmt.Sprint("d", d), ms: clocks[d] - random.Int64N(2000), value: float64(random.IntN(80)) / 4, timed: true}
		if !tidy {
			switch random.IntN(25) {
			case 0, 1:
				m.ms -= random.Int64N(40_000)
			case 2:
				m.ms -= 3*3_600_000 + random.Int64N(20_000)
			case 3:
				m.ms += 400 * 86_400_000
			}
		}
		m.topic, m.payload = "s/"+m.device, fmt.Sprintf(`{"ts":%d,"v":%v,"w":%d,"n":%d}`, m.ms, m.value, 1+n%3, n)
		switch random.IntN(12) {
		case 0:
			m.bad, m.payload = true, `{"ts":`
		case 1, 2, 3: // only the packet id tells these apart
			m.timed, m.topic, m.payload, m.value = false, "plain/"+m.device, `{"v":21.5}`, 21.5
		}
		feed = append(feed, m)
	}
	return feed
}
