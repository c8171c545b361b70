package series

import (
	"encoding/binary"
	"slices"
	"time"

	"weir/history"
	"weir/state/wire"
	"weir/stream"
)

const (
	blockSamples = 16              // a tail is tidied each time that it has gained so many
	keptSamples  = 2               // and keeps at least these
	fast         = 2 * time.Second // samples no further apart may be thinned
	regularRun   = 6               // once so many have come at a regular interval

	// Without history, a series keeps the samples that came last, and the ends of its longest silences.
	recentSamples = 32
	longestGaps   = 8
)

// store keeps series short, by thinning them and by moving samples to history.
type store struct {
	log     *history.Log // nil: there is none
	maxTail int
	packed  []byte
}

// thinning says which samples of a series may be forgotten.
type thinning uint8

const (
	thinNone   thinning = iota
	thinSteady          // those at which a counter did nothing that needs judging
	thinEqual           // those that repeat the value before
	thinAny
)

// owner is whose a series is.
type owner struct {
	device stream.Labels
	field  string
	kind   byte
}

// nameBlocks readies a series for reading or writing history.
func (s *series) nameBlocks(of owner) {
	if s.id != 0 && s.name == "" {
		name := append(stream.Labels(nil).Append(of.device).AppendString(of.field), of.kind)
		s.name = string(binary.BigEndian.AppendUint32(name, s.id))
	}
}

// tidy shortens a tail. No straggler is expected before settled. salt differs between the lives of one device.
func (st *store) tidy(s *series, of owner, how thinning, settled stream.Time, salt uint32) {
	if len(s.tail) > st.maxTail {
		settled = max(settled, s.tail[len(s.tail)-1-st.maxTail/2].time+1)
	}
	if st.log == nil {
		s.thinAllButGaps(settled)
		return
	}
	// Slow samples need not wait to be thinned, and history serves their stragglers as well as the tail would.
	n := 0
	for n < len(s.tail)-keptSamples && (s.tail[n].time < settled || s.tail[n+1].time.Sub(s.tail[n].time) > fast) {
		n++
	}
	if how != thinNone {
		kept := thinRuns(s.tail[:n+1], how)
		s.tail, n = slices.Delete(s.tail, kept, n+1), kept-1
	}
	if n >= blockSamples-keptSamples && s.tail[n].time > s.tail[0].time {
		st.spill(s, of, n, salt)
	}
	s.tidyAt = len(s.tail) + max(blockSamples, len(s.tail)/4) - 1
}

// spill moves the samples before the nth to history.
func (st *store) spill(s *series, of owner, n int, salt uint32) {
	if s.id == 0 {
		s.id, s.first = salt|1, s.tail[0].time
	}
	s.nameBlocks(of)
	st.log.Put(s.name, s.tail[n].time, st.pack(st.splitOff(s, s.tail[:n+1])))
	s.tail = slices.Delete(s.tail, 0, n)
}

// rewrite replaces a block that has changed.
func (st *store) rewrite(s *series, block []sample) {
	st.log.Replace(s.name, block[len(block)-1].time, st.pack(st.splitOff(s, block)))
}

// splitOff stores the start of a long block as blocks of its own, and returns the rest. No two end at one time.
func (st *store) splitOff(s *series, block []sample) []sample {
	for n := blockSamples; len(block)-n > blockSamples; n++ {
		if block[0].time < block[n].time && block[n].time < block[len(block)-1].time {
			st.log.Put(s.name, block[n].time, st.pack(block[:n+1]))
			block, n = block[n:], blockSamples-1
		}
	}
	return block
}

func (st *store) pack(block []sample) []byte {
	var c wire.Codec
	c.Write(st.packed[:0])
	codeSamples(&c, &block)
	st.packed = c.Bytes()
	return st.packed
}

// thinRuns keeps only the ends of each fast, regular run, at the start of samples, and returns how many are left.
// A reading that is missing from such a run shows as a longer interval, so its neighbours stay.
func thinRuns(samples []sample, how thinning) (kept int) {
	shortest := fast
	for i := 1; i < len(samples); i++ {
		if gap := samples[i].time.Sub(samples[i-1].time); gap > 0 && !samples[i].thinned {
			shortest = min(shortest, gap)
		}
	}
	regular, run := min(shortest*3/2, fast), 0
	kept = 1
	for i := 1; i < len(samples); i++ {
		s, before := &samples[i], &samples[kept-1]
		gap := s.time.Sub(before.time)
		steady := how == thinAny || how == thinEqual && before.value == s.value || how == thinSteady && before.leadsSteadilyTo(s)
		switch {
		case s.thinned:
			run = regularRun
		case gap == 0 && run >= regularRun: // nothing can come between, and a stuck clock must not fill the memory
		case gap <= regular && (steady || gap == 0):
			run++
		default:
			run = 0
		}
		if run >= regularRun && !s.thinned {
			s.thinned = true
			if how != thinEqual {
				s.largest = before.riseTo(s)
			}
			if before.thinned && kept > 1 {
				s.largest = max(s.largest, before.largest)
				kept--
			}
		}
		samples[kept] = *s
		kept++
	}
	return kept
}

// thinAllButGaps forgets the stretches where no straggler is expected, and keeps only their ends.
func (s *series) thinAllButGaps(settled stream.Time) {
	tail := s.tail
	if len(tail) <= 2*recentSamples {
		return
	}
	gapBefore := func(i int) uint64 { return uint64(tail[i].time - tail[i-1].time) }
	wanted := func(i int) bool { return tail[i].time >= settled || s.arrivals-tail[i].arrival < recentSamples }
	var longest [longestGaps + 1]uint64 // ascending; a gap must beat the first
	for i := 1; i < len(tail); i++ {
		if !tail[i].thinned && gapBefore(i) > longest[0] {
			longest[0] = gapBefore(i)
			slices.Sort(longest[:])
		}
	}
	for i := 1; i < len(tail); i++ {
		if !wanted(i-1) && !wanted(i) && gapBefore(i) <= longest[0] {
			tail[i].thinned = true
		}
	}
	kept := 1
	for i := 1; i < len(tail); i++ {
		if inside := tail[i].thinned && i+1 < len(tail) && tail[i+1].thinned; !inside {
			tail[kept] = tail[i]
			kept++
		}
	}
	s.tail, s.tidyAt = tail[:kept], kept*5/4
}
