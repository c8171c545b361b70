package pipeline

import (
	"slices"
	"strconv"
	"strings"

	"weir/stream"
)

// An edit of a pipeline's labels makes every device a new one. Their meters' last values wait among the remnants,
// under the labels that the edit has kept, for the first new device that has those. So no rise is lost to the edit.

// kinPrefix starts the name of such a remnant, and no device's. The place and the value of each label follow.
const kinPrefix = "\x80\x00"

// someLabels is the values of some of a pipeline's device labels, by their places.
type someLabels map[int]string

// labelsOf reads the name of a device or a remnant.
func labelsOf(name string) someLabels {
	labels := someLabels{}
	rest, isKin := strings.CutPrefix(name, kinPrefix)
	values := stream.SplitLabels(nil, rest)
	for i, value := range values {
		if !isKin {
			labels[i] = value
		} else if i%2 == 1 {
			place, _ := strconv.Atoi(values[i-1]) // kinName wrote it
			labels[place] = value
		}
	}
	return labels
}

func (l someLabels) kinName(places []int) stream.Labels {
	name := stream.Labels(kinPrefix)
	for _, place := range places {
		name = name.AppendString(strconv.Itoa(place)).AppendString(l[place])
	}
	return name
}

// passesMetersTo reports whether an heir with other devices can tell which meters are theirs.
func (p *PipelineSpec) passesMetersTo(heir *PipelineSpec) bool {
	isKept := func(source string) bool { return slices.Contains(heir.LabelSources, source) }
	return p.Series != nil && heir.Series != nil && !heir.OfFormat1 && slices.ContainsFunc(p.LabelSources, isKept)
}

// bequeathMeters leaves the last values of a device or a remnant to the heir, which may be nil.
func (p *pipeline) bequeathMeters(d held, heir *pipeline) {
	if heir == nil || !d.isDevice || !p.passesMetersTo(heir.PipelineSpec) {
		return
	}
	own, kept := labelsOf(d.name), someLabels{}
	var places []int
	for place, source := range heir.LabelSources {
		if value, has := own[slices.Index(p.LabelSources, source)]; has {
			kept[place], places = value, append(places, place)
		}
	}
	fields, found := d.device.Series.Remnant()
	// Several meters that were taken for one make it fall and leap. A new label may be there to tell them apart.
	incidents := &d.device.Tally.Incidents
	wasSeveral := len(places) < len(heir.LabelSources) && incidents.Dips+incidents.Spikes+incidents.Resets > 0
	name := kept.kinName(places)
	if !found || wasSeveral || len(places) == 0 || len(name) > maxNameSize {
		return
	}
	if !slices.ContainsFunc(heir.legacy.kin, func(known []int) bool { return slices.Equal(known, places) }) {
		heir.legacy.kin = append(heir.legacy.kin, places)
	}
	h := heir.remnants.findOrCreate(name, d.heard)
	if !h.isDevice || d.heard >= h.heard {
		h.isDevice, h.heard, h.device.Series = true, d.heard, fields
	}
	heir.remnants.release(h)
}

// inheritMeters gives a new device the last values that an edit has left for it.
func (p *pipeline) inheritMeters(d held) {
	for _, places := range p.legacy.kin {
		if p.reclaimRemnant(d, labelsOf(d.name).kinName(places)) {
			return
		}
	}
}
