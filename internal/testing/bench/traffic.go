package main

import (
	"cmp"
	"strconv"
	"time"
)

// The reference job's window and out-of-orderness, in milliseconds.
const (
	windowSize     = 10_000
	outOfOrderness = 2_000
)

// closingLeap is how far past the traffic the closing readings are stamped, in milliseconds.
const closingLeap = 120_000

var fieldNames = [...]string{"temperature", "humidity", "pressure"}

// traffic describes a stream of readings. Each is a function of its index, so none is stored.
type traffic struct {
	devices  int
	rate     int           // readings, in all,
	per      time.Duration // in this time; 0: a second
	window   time.Duration // the job's; 0: the reference job's
	length   time.Duration
	disorder time.Duration // how much earlier than its sending a reading may be stamped
	lifetime time.Duration // after this long a device takes a new id; 0: never
	// silentEnd leaves the last windows to the silence rule. Otherwise each device
	// ends with one reading from the future, which closes them.
	silentEnd bool

	extraFields  int    // beyond fieldNames
	topicTail    string // appended to the device's level of the topic
	encode       encoder
	countedField string // the result that adds up to what was sent, if temperature_count does not
	start        int64  // Unix milliseconds
}

type reading struct {
	index  int
	device int
	time   int64                // Unix milliseconds
	values [len(fieldNames)]int // hundredths
}

func referenceTraffic(length time.Duration) traffic {
	return traffic{devices: 1000, rate: 10_000, length: length, disorder: time.Second, encode: encodeJSON}
}

// readings is how many the results must account for.
func (tr *traffic) readings() int {
	return int(int64(tr.rate) * tr.length.Milliseconds() / cmp.Or(tr.per, time.Second).Milliseconds())
}

// job is the reference job, with the traffic's window.
func (tr *traffic) job() string {
	return job(keys{"window": "{type: tumbling, size: " + tr.window.String() + "}"})
}

func (tr *traffic) windowOf(device int, milliseconds int64) window {
	return window{device, milliseconds - milliseconds%cmp.Or(tr.window.Milliseconds(), windowSize)}
}

// messages includes the closing readings.
func (tr *traffic) messages() int {
	if tr.silentEnd {
		return tr.readings()
	}
	return tr.readings() + tr.devices
}

// due is when reading i is sent, from the start.
func (tr *traffic) due(i int) time.Duration {
	return time.Duration(i) * cmp.Or(tr.per, time.Second) / time.Duration(tr.rate)
}

// end is later than any reading, and earlier than any window that holds a closing one.
func (tr *traffic) end() int64 { return tr.firstStamp() + tr.length.Milliseconds() + closingLeap/4 }

// firstStamp is start, unless the closing readings could not leap out of the window. Then the traffic is stamped to end just before one does.
func (tr *traffic) firstStamp() int64 {
	const margin = 5000
	window := tr.window.Milliseconds()
	if window < closingLeap {
		return tr.start
	}
	return tr.start - tr.start%window - tr.length.Milliseconds() - margin
}

// past stamps the traffic as if it had just ended.
func (tr traffic) past() traffic {
	tr.start = time.Now().Add(-tr.length).UnixMilli()
	return tr
}

func (tr *traffic) reading(i int) reading {
	noise := scramble(uint64(i))
	r := reading{index: i, device: i % tr.devices, time: tr.firstStamp() + tr.due(i).Milliseconds()}
	r.values = [...]int{1500 + int(noise%1500), 3000 + int(noise>>12%4000), 98000 + int(noise>>24%5000)}
	if i >= tr.readings() {
		r.time += closingLeap
		return r
	}
	r.time -= int64(noise >> 36 % uint64(tr.disorder.Milliseconds()+1))
	if tr.lifetime > 0 {
		stagger := tr.lifetime * time.Duration(r.device) / time.Duration(tr.devices)
		r.device += tr.devices * int((tr.due(i)+stagger)/tr.lifetime)
	}
	return r
}

// scramble is SplitMix64's output function.
func scramble(x uint64) uint64 {
	x = (x + 1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// A message's buffers are reused from one reading to the next.
type message struct{ topic, payload []byte }

// An encoder appends a reading's payload. The topic is already set, though it may be replaced.
type encoder func(m *message, tr *traffic, r reading)

func (tr *traffic) fill(m *message, i int) {
	r := tr.reading(i)
	m.topic = strconv.AppendInt(append(m.topic[:0], "sensors/d"...), int64(r.device), 10)
	m.topic = append(append(m.topic, tr.topicTail...), "/env"...)
	m.payload = m.payload[:0]
	tr.encode(m, tr, r)
}

func encodeJSON(m *message, tr *traffic, r reading) {
	b := strconv.AppendInt(append(m.payload, `{"ts":`...), r.time, 10)
	for i, name := range fieldNames {
		b = appendHundredths(append(append(append(b, `,"`...), name...), `":`...), r.values[i])
	}
	for i := range tr.extraFields {
		b = strconv.AppendInt(append(b, `,"extra`...), int64(i), 10)
		b = appendHundredths(append(b, `":`...), r.values[i%len(r.values)]+i)
	}
	m.payload = append(b, '}')
}

func appendHundredths(b []byte, n int) []byte {
	return append(strconv.AppendInt(b, int64(n/100), 10), '.', byte('0'+n/10%10), byte('0'+n%10))
}
