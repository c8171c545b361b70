package configs

import (
	"slices"
	"strings"

	"weir/mqtt/topics"
	"weir/placeholders"
	"weir/upstream"
)

// DiscoveryHomeAssistant is the one value of an upstream's discovery.
const DiscoveryHomeAssistant = "homeassistant"

// checkAlarmUpstreams applies the rules between alarms and what they are sent to. c is the whole config.
func (cfg *Config) checkAlarmUpstreams(c checker) {
	for i := range cfg.Upstreams {
		u, at := &cfg.Upstreams[i], c.at("upstreams").index(i)
		switch {
		case u.Type == ToWebhook && u.Body != "":
			cfg.checkBody(at, u)
		case u.Type == ToMQTT && !at.at("topic").failed():
			cfg.checkAlarmTopics(at.at("topic"), u)
			cfg.checkDiscovery(at, u)
		}
	}
	for i := range cfg.Pipelines {
		for k := range cfg.Pipelines[i].Alarms {
			cfg.checkIsHeard(c.at("pipelines").index(i).at("alarms").index(k).at("upstreams"), &cfg.Pipelines[i], &cfg.Pipelines[i].Alarms[k])
		}
	}
}

// checkIsHeard refuses an alarm that would go only to hubs, which take no events.
func (cfg *Config) checkIsHeard(c checker, p *Pipeline, a *Alarm) {
	to := p.upstreamsOf(a)
	sentTo := slices.DeleteFunc(slices.Clone(cfg.Upstreams), func(u Upstream) bool { return to != nil && !slices.Contains(to, u.Name) })
	if len(sentTo) > 0 && !slices.ContainsFunc(sentTo, func(u Upstream) bool { return !u.Needs().Accumulators }) {
		c.fail("upstream %q takes only accumulators, so nobody would hear of this alarm; list another upstream, or [] to show it only in weir's status", sentTo[0].Name)
	}
}

func (cfg *Config) checkBody(c checker, u *Upstream) {
	c.refuse("body says what is sent", "format")
	at, body := c.at("body"), upstream.ParseBody(u.Body)
	if !body.Sound() {
		at.fail(`it starts as JSON, and is not; check its commas and braces, and put each placeholder within quotes, as in {"text": "{message}"}`)
	}
	known, anyAlarm := slices.Clone(placeholders.Builtins), false
	for i := range cfg.Pipelines {
		p := &cfg.Pipelines[i]
		for _, a := range p.AlarmsFor(u.Name) {
			labels := slices.Concat(p.AlarmLabels(&a), cfg.tagNames(p))
			known, anyAlarm = appendNew(known, slices.Concat(labels, p.conditionFields(&a), placeholders.Parse(a.Message).Fields(labels))...), true
		}
	}
	if !anyAlarm {
		at.fail("a body is sent for each event of an alarm, and no alarm goes to %q; add one, or remove body to send results", u.Name)
	}
	for _, name := range body.Names {
		name = strings.TrimPrefix(strings.TrimPrefix(name, placeholders.KeyPrefix), placeholders.FieldPrefix)
		if !slices.Contains(known, name) {
			at.fail("no alarm that goes here has {%s}; %s", name, advise(name, known))
		}
	}
}

// checkAlarmTopics is the rule against reading one's own results, for the longer topics of alarms.
func (cfg *Config) checkAlarmTopics(c checker, u *Upstream) {
	for i := range cfg.Pipelines {
		p := &cfg.Pipelines[i]
		for _, a := range p.AlarmsFor(u.Name) {
			cfg.checkUnread(c, u, upstream.AlarmTopic(u.Topic, p.AlarmLabels(&a)))
		}
	}
}

func (cfg *Config) checkUnread(c checker, u *Upstream, topic string) {
	template, err := topics.Parse(topic)
	if err != nil || u.SeparateBroker || u.Needs().Accumulators {
		return
	}
	for _, p := range cfg.Pipelines {
		if p.mayRead(template, topic) {
			c.fail("pipeline %q subscribes to %s, where this publishes, so weir could read its own messages; add that to the pipeline's exclude", p.Name, topic)
		}
	}
}

func (cfg *Config) checkDiscovery(c checker, u *Upstream) {
	at := c.at("discovery")
	if !at.set() || !at.oneOf(u.Discovery, DiscoveryHomeAssistant) {
		return
	}
	if u.Format != "json" {
		at.fail("Home Assistant reads JSON; remove format")
	}
	orDefault(c.at("retain"), &u.Retain, true) // or it would miss each first result, and show nothing after a restart
	cfg.checkUnread(at, u, upstream.DiscoveryTopics)
	levels := strings.Split(u.Topic, "/")
	sent := slices.DeleteFunc(slices.Clone(cfg.Pipelines), func(p Pipeline) bool { return !p.SendsTo(u.Name) && len(p.AlarmsFor(u.Name)) == 0 })
	u.Announced = map[string][]string{}
	for _, p := range sent {
		lacksLabel := slices.ContainsFunc(p.KeyLabels(), func(label string) bool { return !slices.Contains(levels, "{"+label+"}") })
		mixesKeys := lacksLabel && !slices.Contains(levels, upstream.WholeKey)
		mixesPipelines := len(sent) > 1 && !slices.Contains(levels, "{pipeline}")
		if mixesKeys || mixesPipelines || slices.Contains(levels, "{pane}") {
			at.fail("Home Assistant needs one topic for each key of each pipeline; write one such as weir/{pipeline}/%s", upstream.WholeKey)
		}
		for _, a := range p.AlarmsFor(u.Name) {
			if slices.Equal(p.AlarmLabels(&a), p.KeyLabels()) {
				u.Announced[p.Name] = append(u.Announced[p.Name], a.Name)
			}
		}
	}
}

func (u *Upstream) homeAssistant() *upstream.HomeAssistant {
	if u.Discovery == "" {
		return nil
	}
	return &upstream.HomeAssistant{Alarms: u.Announced}
}
