package payload

import (
	"math"
	"slices"
	"strconv"

	"github.com/valyala/fastjson"
)

// readDocument reads each record of a message.
func (d *Decoder) readDocument(root *fastjson.Value) {
	d.json.scopes = d.json.scopes[:0]
	switch list := recordList(root); {
	case list == nil && d.shape.records == nil:
		d.readRecord(root, d.shape.samples == nil)
	case list == nil:
		d.findRecords(root)
	default:
		for _, item := range list {
			d.findRecords(item)
		}
	}
}

// recordList returns the items of an array of objects or arrays. An array of scalars is one record's values.
func recordList(v *fastjson.Value) []*fastjson.Value {
	if v.Type() != fastjson.TypeArray {
		return nil
	}
	items := v.GetArray()
	if slices.ContainsFunc(items, isContainer) {
		return items
	}
	return nil
}

func isContainer(v *fastjson.Value) bool {
	return v.Type() == fastjson.TypeObject || v.Type() == fastjson.TypeArray
}

// findRecords follows the first of the records paths whose start is present.
func (d *Decoder) findRecords(v *fastjson.Value) {
	if d.shape.records == nil {
		d.follow(v, nil)
	}
	for _, steps := range d.shape.records {
		if len(steps) == 0 || steps[0].every || v.Get(steps[0].key) != nil {
			d.follow(v, steps)
			return
		}
	}
}

func (d *Decoder) follow(v *fastjson.Value, steps []recordStep) {
	j := &d.json
	switch {
	case d.fatal != nil:
		return
	case len(steps) == 0:
		d.readRecord(v, false)
		return
	case v.Type() != fastjson.TypeObject:
		return
	}
	step, outer := steps[0], len(j.scopes)
	// Where an inner object's keys name values, one called Status or Timestamp says nothing of the others.
	if outer == 0 || !step.every || step.slot != d.fieldSlot {
		j.scopes = append(j.scopes, v)
	}
	if step.every {
		v.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			d.setLabel(step.slot, key)
			d.followEach(member, steps[1:])
		})
		d.setLabel(step.slot, nil)
	} else if member := v.Get(step.key); member != nil {
		d.followEach(member, steps[1:])
	}
	j.scopes = j.scopes[:outer]
}

func (d *Decoder) followEach(v *fastjson.Value, steps []recordStep) {
	list := recordList(v)
	if list == nil {
		d.follow(v, steps)
	}
	for _, item := range list {
		d.follow(item, steps)
	}
}

// readRecord reads one device's values at one time.
func (d *Decoder) readRecord(v *fastjson.Value, only bool) {
	j, s := &d.json, d.shape
	j.scopes, j.taken, j.series, j.prefix = append(j.scopes, v), j.taken[:0], j.series[:0], j.prefix[:0]
	missing := d.readLabels()
	d.begin()
	d.record.at = d.readTime()
	if s.quality != nil && !s.quality.good(j) {
		d.skipValue(d.leaf(), errBadQuality)
	} else {
		interval := s.samples.interval(j)
		d.readValues(v)
		switch {
		case d.record.empty() && len(j.series) == 0 && (!d.keepsEmpty || v.Type() != fastjson.TypeObject):
		case missing != nil:
			d.reject(missing.Name, missing.missing)
		case len(j.series) > 0:
			d.readSeries(interval)
		default:
			d.commit(only)
		}
	}
	j.scopes = j.scopes[:len(j.scopes)-1]
}

func (d *Decoder) readTime() stamp {
	j, s := &d.json, d.shape
	if s.time == nil {
		return stamp{time: d.arrival, onArrival: true}
	}
	v := j.take(s.time)
	if v == nil {
		return stamp{d.arrival, true, errNoTime}
	}
	at := s.clock.read(j.text(v), d.arrival)
	if nanos, ok := j.number(s.nanos); ok && !at.onArrival && math.Abs(nanos) < 1e9 {
		at.time += int64(nanos)
	}
	return at
}

func (d *Decoder) readValues(record *fastjson.Value) {
	j, s := &d.json, d.shape
	values, named := record, len(d.record.name) > 0
	if s.values != nil {
		values = s.values.in(record)
	}
	if values != nil {
		d.walk(values, s.samples != nil)
	}
	if named {
		return
	}
	// A field's path may also lead outside the values, such as to a radio's signal strength.
	for i := range s.renames {
		r := &s.renames[i]
		o := s.names.output(r.name)
		if o.record == d.record.serial {
			continue
		}
		v := r.path.scalar(j.scopes)
		if v == nil && values != nil {
			v = r.path.scalar([]*fastjson.Value{values})
		}
		if v == nil {
			continue
		}
		if _, usable := parseText(j.text(v), '.'); usable || o.text { // the walk has noted any other
			d.addScalar(&name{outputs: []output{o}}, v)
		}
	}
}

// walk adds every scalar under v, named by the keys and indexes that lead to it.
func (d *Decoder) walk(v *fastjson.Value, arraysAreSeries bool) {
	r := &d.record
	switch v.Type() {
	case fastjson.TypeObject:
		size := r.extendName()
		v.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			if d.fatal == nil {
				r.name = append(r.name[:size], key[:min(len(key), maxNameBytes+1)]...)
				d.walk(member, arraysAreSeries)
			}
		})
	case fastjson.TypeArray:
		if arraysAreSeries {
			d.noteSeries(v.GetArray())
			return
		}
		if len(r.name) == 0 {
			r.name = append(r.name, defaultName...)
		}
		size := r.extendName()
		for i, item := range v.GetArray() {
			if d.fatal == nil {
				r.name = strconv.AppendInt(r.name[:size], int64(i), 10)
				d.walk(item, false)
			}
		}
	default:
		if n := d.leaf(); len(n.outputs) > 0 && (n.asked || !slices.Contains(d.json.taken, v)) {
			d.addScalar(n, v)
		}
	}
}

// extendName readies the name for a key or an index, and returns its length.
func (r *record) extendName() int {
	if len(r.name) > 0 {
		r.name = append(r.name, '_')
	}
	return len(r.name)
}

func (d *Decoder) addScalar(n *name, v *fastjson.Value) {
	switch v.Type() {
	case fastjson.TypeNumber:
		text := d.json.text(v)
		number, ok := parseNumber(text, '.')
		if !ok {
			if number, ok = parseText(text, '.'); !ok { // the parser lets NaN through, and 1.2.3 too
				d.refuse(errBadNumber)
			}
		}
		d.addNumber(n, number)
	case fastjson.TypeString:
		d.addText(n, v.GetStringBytes())
	case fastjson.TypeTrue:
		d.addNumber(n, 1)
	case fastjson.TypeFalse:
		d.addNumber(n, 0)
	default:
		d.skipValue(n, errNull)
	}
}

// quality tells a record that was measured from one that stands in for a failed measurement.
type quality struct {
	path     path
	patterns []string // in lower case
	below    *float64
}

func newQuality(settings *Quality) *quality {
	if settings == nil {
		return nil
	}
	q := &quality{path: parsePath(settings.Path), below: settings.Below}
	for _, pattern := range settings.Good {
		q.patterns = append(q.patterns, string(toLower([]byte(pattern))))
	}
	return q
}

func (q *quality) good(j *jsonReader) bool {
	v := j.take(q.path)
	if v == nil {
		return true
	}
	j.scratch = toLower(appendScalar(j.scratch[:0], v))
	if code, ok := parseNumber(j.scratch, '.'); ok && q.below != nil && code >= 0 && code < *q.below {
		return true
	}
	return slices.ContainsFunc(q.patterns, func(pattern string) bool { return matchGlob(pattern, j.scratch) })
}
