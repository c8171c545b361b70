package status

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/stream"
)

// Point is a recent result.
type Point struct {
	Time   time.Time          `json:"time"`
	Pane   string             `json:"pane"`
	Fields map[string]float64 `json:"fields"`
}

// Recent remembers the latest results, in 160 KiB at most. On a large site those reach back only
// a moment, so the last few keys that someone looked at have a log of their own.
// The zero value is ready, for one goroutine.
type Recent struct {
	all, watched pointLog
	watching     []uint64 // the latest looked at, last
	names        []string
	nameIndex    map[string]uint16
	record       []byte
}

const (
	pageSize     = 16 << 10
	allPages     = 6
	watchedPages = 4
	watchedKeys  = 8
	maxNames     = 1024
	maxFields    = 48
	maxPoints    = 120

	// A record is the key's hash, the point's time, the pane and the number of fields;
	// then each field's name, as an index, and value.
	headerSize = 8 + 8 + 1 + 1
	fieldSize  = 2 + 8
	// superseded stands in for the pane of a result that withdraws its point.
	superseded = byte(stream.Panes)
)

// pointLog is records in pages, the oldest of which is reused when the log is full.
type pointLog [][]byte

func (l *pointLog) add(record []byte, maxPages int) {
	pages := *l
	if len(pages) == 0 || len(pages[len(pages)-1])+len(record) > pageSize {
		if len(pages) < maxPages {
			pages = append(pages, make([]byte, 0, pageSize))
		} else {
			oldest := pages[0]
			pages = append(slices.Delete(pages, 0, 1), oldest[:0])
		}
	}
	pages[len(pages)-1] = append(pages[len(pages)-1], record...)
	*l = pages
}

func (l pointLog) each(key uint64, visit func(record []byte)) {
	for _, page := range l {
		for len(page) > 0 {
			end := headerSize + fieldSize*int(page[headerSize-1])
			if binary.LittleEndian.Uint64(page) == key {
				visit(page[:end])
			}
			page = page[end:]
		}
	}
}

func (r *Recent) hash(pipeline string, key []stream.Label) uint64 {
	r.record = append(r.record[:0], pipeline...)
	for _, label := range key {
		r.record = append(append(r.record, 0), label.Value...)
	}
	return xxhash.Sum64(r.record)
}

// Add remembers a result's first few dozen numbers. It leaves out text, which cannot be charted.
func (r *Recent) Add(result *stream.Result) {
	if result.Pane == stream.TooLate || result.Event != nil {
		return // a raw reading or an alarm's event, which does not belong among aggregates
	}
	if r.nameIndex == nil || len(r.names) > maxNames {
		*r = Recent{watching: r.watching, nameIndex: map[string]uint16{}}
	}
	key, pane, fields := r.hash(result.Pipeline, result.Key), byte(result.Pane), result.Fields
	if result.Superseded {
		pane, fields = superseded, nil
	}
	b := binary.LittleEndian.AppendUint64(r.record[:0], key)
	b = append(binary.LittleEndian.AppendUint64(b, uint64(result.Point)), pane, 0)
	var count byte
	for _, f := range fields {
		if !f.Value.IsNumber() || count == maxFields {
			continue
		}
		count++
		index, known := r.nameIndex[f.Name]
		if !known {
			index, r.names = uint16(len(r.names)), append(r.names, f.Name)
			r.nameIndex[f.Name] = index
		}
		b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(b, index), math.Float64bits(f.Value.Float()))
	}
	b[headerSize-1] = count
	r.record = b
	r.all.add(b, allPages)
	if slices.Contains(r.watching, key) {
		r.watched.add(b, watchedPages)
	}
}

// Watch returns a key's latest points, oldest first, and keeps that key's results longer from now on.
func (r *Recent) Watch(pipeline string, key []stream.Label) []Point {
	hash := r.hash(pipeline, key)
	if i := slices.Index(r.watching, hash); i >= 0 {
		r.watching = slices.Delete(r.watching, i, i+1)
	} else {
		r.all.each(hash, func(record []byte) { r.watched.add(record, watchedPages) })
	}
	r.watching = append(r.watching[max(0, len(r.watching)+1-watchedKeys):], hash)

	// As upstream, a later result overwrites an earlier one at the same point.
	latest := map[int64][]byte{}
	keep := func(record []byte) { latest[int64(binary.LittleEndian.Uint64(record[8:]))] = record }
	r.watched.each(hash, keep)
	r.all.each(hash, keep)
	maps.DeleteFunc(latest, func(_ int64, record []byte) bool { return record[16] == superseded })

	times := slices.Sorted(maps.Keys(latest))
	points := []Point{}
	for _, at := range times[max(0, len(times)-maxPoints):] {
		record := latest[at]
		point := Point{Time: time.Unix(0, at).UTC(), Pane: stream.Pane(record[16]).String(), Fields: map[string]float64{}}
		for field := range slices.Chunk(record[headerSize:], fieldSize) {
			point.Fields[r.names[binary.LittleEndian.Uint16(field)]] = math.Float64frombits(binary.LittleEndian.Uint64(field[2:]))
		}
		points = append(points, point)
	}
	return points
}
