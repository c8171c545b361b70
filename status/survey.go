package status

import (
	"bytes"
	"context"
	"slices"
	"strings"
)

// DeviceList is the first few of the devices that a search found, those in trouble first.
type DeviceList struct {
	Total   int       `json:"total"`
	Silent  int       `json:"silent"`
	Late    int       `json:"late"`
	Skewed  int       `json:"skewed"`
	Found   int       `json:"found"`
	Devices []*Device `json:"devices"`
	Advice  []string  `json:"advice"` // about all devices, found or not
}

// shortlist keeps the first limit devices of any number, in the space of twice that many.
type shortlist struct {
	limit   int
	offered int
	kept    []*Device // those past its length are spare
	trimmed bool
}

func (s *shortlist) offer(d *Device) {
	s.offered++
	if s.limit == 0 || s.trimmed && compareDevices(d, s.kept[s.limit-1]) >= 0 {
		return
	}
	if s.kept == nil {
		s.kept = make([]*Device, 0, 2*s.limit)
	}
	last := len(s.kept)
	s.kept = s.kept[:last+1]
	if s.kept[last] == nil {
		s.kept[last] = new(Device)
	}
	s.kept[last].copyFrom(d)
	if len(s.kept) == cap(s.kept) {
		s.trim()
	}
}

func (s *shortlist) trim() {
	slices.SortFunc(s.kept, compareDevices)
	s.kept, s.trimmed = s.kept[:min(s.limit, len(s.kept))], true
}

func (s *shortlist) finish() []*Device {
	s.trim()
	for _, d := range s.kept {
		d.describe()
	}
	return append([]*Device{}, s.kept...)
}

// search matches devices by part of their name, in any case, without allocating.
type search struct {
	text        []byte
	name, lower []byte
}

func newSearch(text string) *search {
	return &search{text: appendLower(nil, []byte(strings.TrimSpace(text)))}
}

func (s *search) finds(d *Device) bool {
	s.name = d.appendName(s.name[:0])
	s.lower = appendLower(s.lower[:0], s.name)
	return bytes.Contains(s.lower, s.text)
}

func listDevices(ctx context.Context, source Source, text string, limit int) (*DeviceList, error) {
	var list DeviceList
	var habits fleet
	wanted, first := newSearch(text), shortlist{limit: limit}
	err := source.Devices(ctx, func(d *Device) {
		if d.Derived {
			return
		}
		t := d.trouble()
		list.Total++
		if t&silent != 0 {
			list.Silent++
		}
		if t&late != 0 {
			list.Late++
		}
		if t&skewed != 0 {
			list.Skewed++
		}
		habits.add(d)
		if text == "" || wanted.finds(d) {
			first.offer(d)
		}
	})
	if err != nil {
		return nil, err
	}
	list.Found, list.Devices, list.Advice = first.offered, first.finish(), habits.advice()
	return &list, nil
}

// DeviceReport answers "what became of this device?".
type DeviceReport struct {
	Name      string          `json:"name"`
	Found     int             `json:"found"` // one for each pipeline that has it, or more if a label is shared
	Devices   []*DeviceDetail `json:"devices"`
	Similar   []string        `json:"similar"` // names that contain it, when none is equal
	Refusals  []Refusal       `json:"refusals"`
	Unmatched []string        `json:"unmatched_topics"`
	Advice    []string        `json:"advice"` // where else it may have gone, when none was found
}

const reportedDevices = 8

// reportDevice finds the devices with this whole name, and after them those with it as a label.
func reportDevice(ctx context.Context, source Source, name string) (*DeviceReport, error) {
	wanted := newSearch(name)
	named, labelled, similar := shortlist{limit: reportedDevices}, shortlist{limit: reportedDevices}, shortlist{limit: reportedDevices}
	err := source.Devices(ctx, func(d *Device) {
		switch {
		case !wanted.finds(d):
		case string(wanted.name) == name:
			named.offer(d)
		case slices.Contains(d.Labels, name):
			labelled.offer(d)
		default:
			similar.offer(d)
		}
	})
	if err != nil {
		return nil, err
	}
	found := append(named.finish(), labelled.finish()...)
	report, err := detailDevices(ctx, source, name, found[:min(len(found), reportedDevices)])
	if err != nil {
		return nil, err
	}
	if unlisted := named.offered + labelled.offered - reportedDevices; unlisted > 0 {
		report.Found += unlisted
	}
	if report.Found == 0 {
		for _, d := range similar.finish() {
			if !slices.Contains(report.Similar, d.Name) {
				report.Similar = append(report.Similar, d.Name)
			}
		}
	}
	return report, nil
}

// detailDevices needs only the Pipeline and ID of each device, and makes no pass over the others.
func detailDevices(ctx context.Context, source Source, name string, devices []*Device) (*DeviceReport, error) {
	report := &DeviceReport{Name: name, Devices: []*DeviceDetail{}, Similar: []string{}, Refusals: []Refusal{}, Unmatched: []string{}, Advice: []string{}}
	for _, d := range devices {
		detail, err := source.Device(ctx, d.Pipeline, d.ID)
		if err != nil {
			return nil, err
		}
		if detail != nil {
			detail.describe()
			var habits fleet
			habits.add(&detail.Device)
			detail.Advice = habits.advice()
			report.Devices = append(report.Devices, detail)
		}
	}
	report.Found = len(report.Devices)

	snapshot, err := source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if report.Found == 0 {
		report.Advice = untraced(snapshot)
	}
	labels := strings.Split(name, "/")
	for _, r := range snapshot.Refusals {
		if mentions(r.Topic, r.Payload, labels) {
			report.Refusals = append(report.Refusals, r)
		}
	}
	for _, topic := range snapshot.Unmatched {
		if mentions(topic, "", labels) {
			report.Unmatched = append(report.Unmatched, topic)
		}
	}
	return report, nil
}

// mentions reports whether each label is a level of the topic, or a quoted string in the payload.
func mentions(topic, payload string, labels []string) bool {
	levels := strings.Split(topic, "/")
	for _, label := range labels {
		if !slices.Contains(levels, label) && !strings.Contains(payload, `"`+label+`"`) {
			return false
		}
	}
	return true
}
