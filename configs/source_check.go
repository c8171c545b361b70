package configs

import (
	"cmp"

	"weir/mqtt/topics"
)

// checkSource fills in the defaults of the keys that say how messages become readings, and applies their rules.
func (p *Pipeline) checkSource(c checker) {
	if p.From != "" {
		c.refuse("a pipeline with from reads another's results, not messages", "topic", "exclude", "preset", "format", "time")
		return
	}
	if !c.at("topic").set() {
		c.at("topic").fail(`a source is needed; write a topic such as "sensors/{device}/env", or name an earlier pipeline in from`)
	} else if _, err := topics.Parse(p.Topic); err != nil {
		c.at("topic").fail("%v", err)
	}
	for i, pattern := range p.Exclude {
		if _, err := topics.Parse(pattern); err != nil {
			c.at("exclude").index(i).fail("%v", err)
		}
	}
	for _, label := range p.KeyLabels() {
		c.at("topic").name(label)
	}
	p.Format = cmp.Or(p.Format, "json")
	c.at("format").oneOf(p.Format, "json", "value", "line", "csv", "senml", "sparkplug", "accumulators")
	if p.Time.Unit != "" {
		c.at("time").at("unit").oneOf(p.Time.Unit, "s", "ms", "us", "ns")
	}
	c.at("time").at("zone").zone(p.Time.Zone)
}

// KeyLabels names the parts of a reading's key.
func (p *Pipeline) KeyLabels() []string {
	if p.Key != nil {
		return p.Key
	}
	return p.DeviceLabels()
}

// DeviceLabels names the parts of a reading's device.
func (p *Pipeline) DeviceLabels() []string {
	pattern, _ := topics.Parse(p.Topic) // checkSource reports a bad one
	return pattern.Labels()
}
