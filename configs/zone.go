package configs

import (
	"cmp"
	"fmt"
	"slices"
)

// machineZone is what a config may call the machine's zone.
const machineZone = "Local"

// inZone returns the pipeline with a zone in place of the machine's. A job of format 1 has stored none.
func (p Pipeline) inZone(zone string) *Pipeline {
	resolve := func(name *string) {
		if *name == machineZone {
			*name = cmp.Or(zone, machineZone)
		}
	}
	p.Time.Zone, p.Also = cmp.Or(p.Time.Zone, zone), slices.Clone(p.Also)
	resolve(&p.Time.Zone)
	resolve(&p.Window.Zone)
	for i := range p.Also {
		resolve(&p.Also[i].Time.Zone)
	}
	return &p
}

// timing is the same for pipelines that read the same time from a message.
func (p *Pipeline) timing() (text string) {
	for _, s := range p.Sources() {
		text += fmt.Sprintf("%q", s.Time)
	}
	return text
}
