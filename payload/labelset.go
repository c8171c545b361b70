package payload

import (
	"fmt"
	"slices"

	"weir/stream"
)

// maxDeviceBytes bounds all of a reading's labels.
const maxDeviceBytes = 4096

var errLongLabels = fmt.Errorf("the labels take more than %d bytes; shorten the device's name", maxDeviceBytes)

// slot is a label's place in a labelSet.
type slot int

// noSlot is that of a label that nothing reads.
const noSlot slot = -1

// labelSet holds the labels of the record in hand, wherever they came from.
type labelSet struct {
	names  []string // the device's
	values [][]byte // theirs, and then FieldLabel's

	ofFormat []slot
	ofLevels []slot // the topic's wildcards
	ofTopic  slot   // the whole topic

	levels       [][]byte // of the message's topic
	joinedDevice stream.Labels
}

func newLabelSet(spec *Spec, from *Source, levelNames []string) *labelSet {
	s := &labelSet{names: spec.Labels, values: make([][]byte, len(spec.Labels)+1)}
	s.ofFormat, s.ofLevels, s.ofTopic = s.slots(from.FormatLabels), s.slots(levelNames), s.slot(from.TopicLabel)
	return s
}

func (s *labelSet) slot(name string) slot {
	place := slot(slices.Index(s.names, name))
	if place == noSlot && name == FieldLabel {
		return s.fieldSlot()
	}
	return place
}

func (s *labelSet) slots(names []string) []slot {
	var slots []slot
	for _, name := range names {
		slots = append(slots, s.slot(name))
	}
	return slots
}

func (s *labelSet) fieldSlot() slot { return slot(len(s.names)) }

// field returns the label that names the record's values.
func (s *labelSet) field() []byte { return s.values[s.fieldSlot()] }

func (s *labelSet) set(place slot, value []byte) {
	if place != noSlot {
		s.values[place] = value
	}
}

// start leaves only the labels that the topic gives.
func (s *labelSet) start(topic []byte, levels [][]byte) {
	clear(s.values)
	s.levels = levels
	for i, value := range levels {
		s.set(s.ofLevels[i], value)
	}
	s.set(s.ofTopic, topic)
}

// inTopic returns a label's value in the message's topic, or nil.
func (s *labelSet) inTopic(place slot) []byte {
	if i := slices.Index(s.ofLevels[:len(s.levels)], place); i >= 0 {
		return s.levels[i]
	}
	return nil
}

// join returns the record's device, which lasts until the next call.
func (s *labelSet) join() (device stream.Labels, err error) {
	device = s.joinedDevice[:0]
	for _, value := range s.values[:len(s.names)] {
		if len(device)+len(value) > maxDeviceBytes {
			return nil, errLongLabels
		}
		device = device.Append(value)
	}
	s.joinedDevice = device
	return device, nil
}
