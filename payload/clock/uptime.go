package clock

import (
	"errors"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/state/wire"
	"weir/stream"
)

// ErrUptime is why a reading is stamped on arrival although it has a time.
var ErrUptime = errors.New("uptime in milliseconds and no date, as it runs 1,000 times too fast, so the arrival time was used; remove time.field")

const (
	near = 24 * time.Hour       // to the arrival time
	far  = 365 * 24 * time.Hour // from it

	uptimePace  = 1000
	shortestLap = 5 * time.Second // over less, the network's delays would hide the pace
	lapsToJudge = 2
	maxSuspects = 4096
)

// Uptimes finds the devices whose time is milliseconds since they started. From their twelfth day on, that reads
// as seconds of a year after 2001. Such a time steadily runs a thousand times too fast, years from its arrival,
// on a device that was never seen near the gateway's clock. The zero value is ready.
type Uptimes struct {
	trusted  deviceSet
	suspects map[uint64]suspect // by the hash of the device
	judged   int                // among them
}

// suspect is a device whose time is far from the gateway's. A lap runs from one noted reading to the next.
type suspect struct {
	time, arrival int64 // at the start of this lap; the time is 0 if it was before 2001
	laps          uint8 // in a row, at the pace of uptime
}

func (s suspect) isJudged() bool { return s.laps >= lapsToJudge }

// Judge stamps a reading on arrival if its device's time is uptime.
func (u *Uptimes) Judge(device stream.Labels, at *Stamp, arrival int64) {
	if !at.OnArrival || at.Fallback != nil {
		u.judge(device, at, arrival)
	}
}

func (u *Uptimes) judge(device stream.Labels, at *Stamp, arrival int64) {
	isUsual := !at.OnArrival && u.judged == 0 && uint64(at.Time-arrival+int64(near)) < uint64(2*near)
	if isUsual {
		u.trusted.add(xxhash.Sum64(device))
		return
	}
	hasNoTime := at.OnArrival && !errors.Is(at.Fallback, errNeverSet)
	if hasNoTime || arrival < Earliest*1e9 {
		return
	}
	id, distance := xxhash.Sum64(device), time.Duration(at.Time-arrival).Abs()
	switch {
	case at.OnArrival:
		u.note(id, suspect{0, arrival, u.suspects[id].laps})
	case u.judged > 0 && u.suspects[id].isJudged(), distance > far && !u.trusted.has(id):
		s := u.suspects[id].next(at.Time, arrival)
		u.note(id, s)
		if s.isJudged() {
			*at = Arrival(arrival, ErrUptime)
		}
	case distance < near:
		u.trusted.add(id)
	}
}

// next returns the suspect after a reading.
func (s suspect) next(at, arrival int64) suspect {
	elapsed := time.Duration(arrival - s.arrival)
	if s.time == 0 { // if it has only just passed 2001, it is counting from its start
		justPassed := s.arrival != 0 && time.Duration((at-Earliest*1e9)/uptimePace) < elapsed+shortestLap
		if justPassed && time.Duration(at-arrival).Abs() > far {
			return suspect{at, arrival, lapsToJudge}
		}
		return suspect{at, arrival, 0}
	}
	ran := time.Duration((at - s.time) / uptimePace)
	keptPace := (ran - elapsed).Abs() <= time.Second+elapsed.Abs()/50
	isSetNow := !keptPace && time.Duration(at-arrival).Abs() < near
	switch {
	case isSetNow:
		return suspect{at, arrival, 0}
	case elapsed.Abs() < shortestLap:
		return s
	case keptPace:
		return suspect{at, arrival, min(s.laps+1, lapsToJudge)}
	case s.isJudged() && ran.Abs() > elapsed.Abs()/100: // its messages were held up, or it has restarted
		return suspect{at, arrival, s.laps}
	}
	return suspect{at, arrival, 0}
}

func (u *Uptimes) note(id uint64, s suspect) {
	before, known := u.suspects[id]
	if !known && len(u.suspects) >= maxSuspects {
		if u.judged > maxSuspects/2 {
			return
		}
		maps.DeleteFunc(u.suspects, func(_ uint64, s suspect) bool { return !s.isJudged() })
	}
	if u.suspects == nil {
		u.suspects = map[uint64]suspect{}
	}
	if before.isJudged() {
		u.judged--
	}
	if s.isJudged() {
		u.judged++
	}
	u.suspects[id] = s
}

// Empty reports whether nothing is known of any device.
func (u *Uptimes) Empty() bool { return u.trusted.words == nil && len(u.suspects) == 0 }

// Code writes what is known, or reads it into a zero Uptimes.
func (u *Uptimes) Code(c *wire.Codec) {
	u.trusted.code(c)
	ids := slices.Sorted(maps.Keys(u.suspects))
	for i := range wire.Counted(c, &ids) {
		c.Uint(&ids[i])
		s := u.suspects[ids[i]]
		c.Int(&s.time)
		c.Int(&s.arrival)
		wire.Byte(c, &s.laps)
		u.note(ids[i], s)
	}
}

// deviceSet is a Bloom filter of 8 KiB. Of 10,000 devices it mistakes one in fourteen for a member.
type deviceSet struct{ words *bitWords }

type bitWords [1 << 16 / 64]uint64

func (d *deviceSet) add(id uint64) {
	if !d.has(id) {
		first, second := bitsOf(id)
		d.set(first)
		d.set(second)
	}
}

func (d *deviceSet) has(id uint64) bool {
	first, second := bitsOf(id)
	return d.isSet(first) && d.isSet(second)
}

// bitsOf picks two in one cache line.
func bitsOf(id uint64) (first, second uint16) { return uint16(id), uint16(id) ^ uint16(id>>16)%512 }

func (d *deviceSet) set(bit uint16) {
	if d.words == nil {
		d.words = new(bitWords)
	}
	d.words[bit/64] |= 1 << (bit % 64)
}

func (d *deviceSet) isSet(bit uint16) bool {
	return d.words != nil && d.words[bit/64]&(1<<(bit%64)) != 0
}

// code stores the bits that are set, each as its distance from the one before.
func (d *deviceSet) code(c *wire.Codec) {
	var gaps []uint16
	last := uint16(0)
	for place := 0; d.words != nil && place < len(d.words); place++ {
		for word := d.words[place]; word != 0; word &= word - 1 {
			bit := uint16(64*place + bits.TrailingZeros64(word))
			gaps, last = append(gaps, bit-last), bit
		}
	}
	last = 0
	for i := range wire.Counted(c, &gaps) {
		wire.Small(c, &gaps[i])
		last += gaps[i]
		d.set(last)
	}
}
