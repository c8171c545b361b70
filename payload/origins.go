package payload

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"weir/stream"
)

// Origin tells apart signals that would have the same name. The first to be heard keeps
// that name, and any other gets its origin after it: the device "pump@hall2", the field "power_switch".
type Origin struct {
	Of    OriginOf
	Label string // that names the device
	Path  string // where a record has its origin; if it has none there, that is the topic's bare wildcards
}

// OriginOf says what an Origin tells apart.
type OriginOf string

// Under OfSeries, two origins are one device as long as they have no field in common.
const (
	OfDevice OriginOf = "device"
	OfSeries OriginOf = "series"
	OfField  OriginOf = "field"
)

// The kinds of claim, which are mixed into their hashes.
const (
	deviceClaim   = iota
	seriesClaim   // of a device's field, by an origin
	splitClaim    // marks an origin that has been found to be a device of its own
	spellingClaim // of a field's name, by the label that it was made from
	originClaim   // and the same by each of the field's origins, counted from here
)

// Past this many names with a number, a signal is named by its hash, so that finding a name takes no longer.
const maxNumbered = 9

// renamed is the reason under which a change of name is reported.
type renamed string

func (r renamed) Error() string {
	return "another signal has this name, so one is called " + strconv.Quote(string(r))
}

// origins gives each of a source's signals a name of its own.
type origins struct {
	of     OriginOf
	slot   slot       // of the device's label
	path   *labelPath // nil: the topic alone tells
	bare   []int      // the places of the bare wildcards among the topic's
	claims *claims
	report *Report

	ofTopic, ofRecord []byte
	ofField           [2][]byte
	device            stream.Labels
	label             []byte
}

func newOrigins(from *Source, topic *topicFilter, labels *labelSet, learnt *claims, report *Report) origins {
	o := origins{claims: learnt, report: report}
	if from.Origin == nil {
		return o
	}
	for i, name := range topic.named.Labels() {
		if !slices.Contains(topic.written.Labels(), name) {
			o.bare = append(o.bare, i)
		}
	}
	if from.Origin.Path != "" {
		o.path = new(newLabelPath(Label{Path: from.Origin.Path}, labels))
	}
	o.slot = labels.slot(from.Origin.Label)
	canDiffer := o.path != nil || len(o.bare) > 0
	canRename := o.slot != noSlot || from.Origin.Of == OfField
	if canDiffer && canRename {
		o.of = from.Origin.Of
	}
	return o
}

func (o *origins) splitsDevices() bool { return o.of != "" && o.of != OfField }

// readTopic starts a message, given the values of its topic's wildcards.
func (o *origins) readTopic(levels [][]byte) {
	o.ofTopic = o.ofTopic[:0]
	for i, place := range o.bare {
		if place >= len(levels) { // a row with no topic
			break
		}
		if i > 0 {
			o.ofTopic = append(o.ofTopic, '/')
		}
		o.ofTopic = appendName(o.ofTopic, levels[place])
	}
	o.set(nil)
}

// readRecord takes the origin that a record names.
func (o *origins) readRecord(record *scope) {
	value, err := o.path.read(record)
	o.report.refuse(err)
	o.set(value)
}

func (o *origins) set(origin []byte) {
	if len(origin) == 0 {
		origin = o.ofTopic
	}
	o.ofRecord = origin
	if o.of == OfField {
		o.ofField[0] = origin
	}
}

// nameField returns the name of the values that a field label stands for, in name's buffer.
// The label's slashes become underscores, so a/b and a_b are two more signals that would have one name.
func (o *origins) nameField(name []byte, labels *labelSet) []byte {
	label := labels.field()
	name = appendFlat(name[:0], label)
	hasJoint := bytes.IndexByte(name, '_') >= 0
	hasOrigin := len(o.ofField[0])+len(o.ofField[1]) > 0
	if !hasJoint && !hasOrigin || len(label) > MaxNameBytes {
		return name
	}
	c := fieldClaim{origins: o, device: labels.hash(), kind: spellingClaim, signal: xxhash.Sum64(label)}
	if hasJoint && !c.holds(name) {
		name = c.rename(append(name[:0], label...), label)
	}
	spelling := c.signal
	for i, origin := range o.ofField {
		if len(origin) == 0 {
			continue
		}
		c.kind, c.signal = uint64(originClaim+i), mix(spelling, xxhash.Sum64(origin))
		if !c.holds(name) {
			name = c.rename(appendFlat(append(name, '_'), origin), label)
		}
	}
	return name
}

func appendFlat(name, text []byte) []byte {
	start := len(name)
	name = appendName(name, text)
	for i := start; i < len(name); i++ {
		if name[i] == '/' {
			name[i] = '_'
		}
	}
	return name
}

// fieldClaim is one signal's search for a name among its device's fields.
type fieldClaim struct {
	*origins
	device, kind, signal uint64
}

// holds reports whether the name is the signal's, and takes it if it is free.
func (c *fieldClaim) holds(name []byte) bool {
	inAnyDevice := mix(xxhash.Sum64(name), c.kind)
	stands := c.claims.take(mix(inAnyDevice, c.device), uint32(c.signal), maxFieldClaims)
	if stands == unclaimed {
		stands = c.claims.take(inAnyDevice, uint32(c.signal), maxClaims)
	}
	return stands == own
}

// rename returns name, with a number after it if it too is another's.
func (c *fieldClaim) rename(name, label []byte) []byte {
	stem, before := len(name), len(c.claims.owners)
	for number := uint64(2); !c.holds(name); number++ {
		if number > maxNumbered {
			return strconv.AppendUint(append(name[:stem], '_'), c.signal, 36)
		}
		name = strconv.AppendUint(append(name[:stem], '_'), number, 10)
	}
	c.reportIfNew(before, label, name)
	return name
}

func (o *origins) reportIfNew(claimsBefore int, name, longer []byte) {
	isNew := len(o.claims.owners) > claimsBefore
	if isNew && len(o.report.skips.counts) < maxSkips {
		o.report.skips.add(string(name), renamed(longer))
	}
}

// place gives a record a device of its own if its device's name is another origin's. That lasts until the next call.
func (o *origins) place(r *record) {
	device, origin := xxhash.Sum64(r.device), xxhash.Sum64(o.ofRecord)
	before := len(o.claims.owners)
	isFirst := o.claims.take(mix(device, deviceClaim), uint32(origin), maxClaims) == own
	switch {
	case o.of == OfDevice && isFirst:
		return
	case o.of == OfSeries && o.sharesDevice(device, origin, isFirst, r.fields):
		return
	}
	o.claims.take(splitName(device, origin), 0, maxClaims)
	name := r.device.At(int(o.slot))
	o.label = append(o.label[:0], name...)
	if len(name) > 0 {
		o.label = append(o.label, '@')
	}
	o.label = append(o.label, o.ofRecord...)
	o.reportIfNew(before, name, o.label)

	place, labels := slot(0), o.device[:0]
	for value := range r.device.All() {
		if place == o.slot {
			value = o.label
		}
		labels, place = labels.Append(value), place+1
	}
	o.device, r.device = labels, labels
}

func splitName(device, origin uint64) uint64 { return mix(mix(device, splitClaim), origin) }

// sharesDevice reports whether an origin has never had a field in common with the device's others, and claims its fields.
func (o *origins) sharesDevice(device, origin uint64, isFirst bool, fields []stream.Field) bool {
	if o.claims.look(splitName(device, origin), 0) != unclaimed {
		return false
	}
	scope, hasNew := mix(device, seriesClaim), false
	for i := range fields {
		stands := o.claims.look(mix(scope, xxhash.Sum64String(fields[i].Name)), uint32(origin))
		if stands == foreign {
			return false
		}
		hasNew = hasNew || stands == unclaimed
	}
	for i := 0; hasNew && i < len(fields); i++ {
		if o.claims.take(mix(scope, xxhash.Sum64String(fields[i].Name)), uint32(origin), maxFieldClaims) == unclaimed {
			return isFirst // with no room to tell, the others must make way
		}
	}
	return true
}

// SetFieldOrigins says what else tells apart the signals that have the field label, such as their unit.
// An origin that is empty could be any.
func (b *Builder) SetFieldOrigins(first, second []byte) { b.origins.ofField = [2][]byte{first, second} }

// hash stands for the device's labels.
func (s *labelSet) hash() (sum uint64) {
	for _, value := range s.values[:len(s.names)] {
		sum = mix(sum, xxhash.Sum64(value))
	}
	return sum
}
