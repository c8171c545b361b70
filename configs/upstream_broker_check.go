package configs

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"weir/mqtt/topics"
	"weir/upstream"
)

func (u *Upstream) checkMQTT(c checker, pipelines []Pipeline) {
	if u.URL == "" {
		c.at("url").fail(`an address is needed; write one such as "tcp://127.0.0.1:1883"`)
	} else {
		m := MQTT{URL: u.URL, Username: u.Username, Password: u.Password, TLS: u.TLS}
		m.check(c)
		u.URL, u.Username, u.Password = m.URL, m.Username, m.Password
	}
	u.checkFormat(c, "accumulators")
	if u.Format == "accumulators" {
		c.refuse("a hub ignores retained messages", "retain")
	}
	at := c.at("topic")
	orDefault(at, &u.Topic, "weir/{pipeline}/"+upstream.WholeKey)
	template, err := topics.Parse(u.Topic)
	switch {
	case err != nil:
		at.fail("%v", err)
	case strings.ContainsAny(u.Topic, "+#"):
		at.fail("nothing can be published to a wildcard; use a {label} in its place")
	case strings.HasSuffix(u.Topic, "...}") && !strings.HasSuffix(u.Topic, upstream.WholeKey):
		at.fail("only %s stands for several levels; remove the dots", upstream.WholeKey)
	case !u.SeparateBroker:
		for _, p := range pipelines {
			if p.mayRead(template, u.Topic) {
				at.fail("pipeline %q subscribes to topics that this would publish to, so weir could read its own results; "+
					"change this topic, add it to that pipeline's exclude, or set separate_broker: true if nothing sent there comes back", p.Name)
			}
		}
	}
}

// mayRead reports whether p could consume a topic that fits a template. One broker has many
// addresses, and brokers are bridged, so a different URL proves nothing.
func (p *Pipeline) mayRead(template topics.Pattern, text string) bool {
	if !slices.ContainsFunc(p.Patterns(), template.Overlaps) {
		return false
	}
	// No pattern can spell NUL, so one that matches it there matches any value.
	levels := strings.Split(text, "/")
	for i, level := range levels {
		if strings.HasPrefix(level, "{") && level != upstream.WholeKey {
			levels[i] = "\x00"
		}
	}
	return !slices.ContainsFunc(p.Exclude, func(exclude string) bool {
		pattern, err := topics.Parse(exclude)
		covers := func(keyLevels int) bool {
			topic := strings.Replace("/"+strings.Join(levels, "/"), "/"+upstream.WholeKey, strings.Repeat("/\x00", keyLevels), 1)
			_, matches := pattern.Match([]byte(strings.TrimPrefix(topic, "/")), nil)
			return matches
		}
		return err == nil && covers(0) && covers(1)
	})
}

func (u *Upstream) checkKafka(c checker, _ []Pipeline) {
	u.Encrypted = c.at("tls").set()
	cluster := u.Cluster()
	cluster.checkCluster(c)
	u.Mechanism = cluster.Mechanism
	u.checkFormat(c, "accumulators")
	u.Topic = cmp.Or(u.Topic, "weir")
	u.LateTopic = cmp.Or(u.LateTopic, u.Topic+"_late")
	c.at("topic").kafkaTopic(u.Topic)
	if !c.at("topic").failed() {
		c.at("late_topic").kafkaTopic(u.LateTopic)
	}
}

func (c checker) kafkaTopic(name string) {
	if !consistsOf(name, "._-") || len(name) > 249 {
		c.fail("%q cannot name a Kafka topic; use up to 249 letters, digits, dots, underscores and hyphens", name)
	}
}

// checkCluster checks the keys that a Kafka source and a Kafka upstream share.
func (k *Kafka) checkCluster(c checker) {
	if !withKafka {
		c.fail("this build of weir leaves Kafka out to save memory; install the full build, or build with -tags full")
	}
	if len(k.Brokers) == 0 {
		c.at("brokers").fail(`no broker is named; write a list such as ["kafka:9092"]`)
	}
	for i, broker := range k.Brokers {
		if host, _, err := net.SplitHostPort(broker); err != nil || host == "" || strings.ContainsAny(broker, "/@") {
			c.at("brokers").index(i).fail(`a broker is a host and a port alone; write one such as "kafka:9092"`)
		}
	}
	if k.Username == "" {
		c.refuse("it has no use without a username", "mechanism", "password", "password_file")
		return
	}
	orDefault(c.at("mechanism"), &k.Mechanism, "plain")
	c.at("mechanism").oneOf(k.Mechanism, "plain", "scram-sha-256", "scram-sha-512")
}

// checkDelivery applies the rules that set an upstream against the other sections. c is the whole config.
func (cfg *Config) checkDelivery(c checker) {
	if cfg.Kafka != nil {
		cfg.Kafka.checkCluster(c.at("kafka"))
		for i, topic := range cfg.Kafka.Topics {
			c.at("kafka").at("topics").index(i).kafkaTopic(topic)
		}
	}
	for i := range cfg.Upstreams {
		u, at := &cfg.Upstreams[i], c.at("upstreams").index(i)
		cfg.checkFeeds(c.at("pipelines"), u)
		switch {
		case u.Type == ToMQTT:
			cfg.checkPlaceholders(at.at("topic"), u)
			if cfg.Kafka == nil && u.URL == cfg.MQTT.URL {
				cfg.checkOwnBroker(at, u)
			}
		case u.Type == ToKafka && cfg.Kafka != nil:
			shared := slices.ContainsFunc(u.Brokers, func(broker string) bool { return slices.Contains(cfg.Kafka.Brokers, broker) })
			read := slices.Contains(cfg.Kafka.Topics, u.Topic) || slices.Contains(cfg.Kafka.Topics, u.LateTopic)
			if read && (shared || !u.SeparateBroker) {
				at.at("topic").fail("weir reads this topic too, so it would consume its own results; choose another")
			}
		}
	}
}

func (cfg *Config) checkFeeds(c checker, u *Upstream) {
	for i := range cfg.Pipelines {
		if p := &cfg.Pipelines[i]; u.Needs().Accumulators && p.SendsTo(u.Name) && p.CannotFeed() != "" {
			c.index(i).at("upstreams").fail("upstream %q takes accumulators, and pipeline %q cannot give them: %s; list only its other upstreams here",
				u.Name, p.Name, p.CannotFeed())
		}
	}
}

func (cfg *Config) checkOwnBroker(c checker, u *Upstream) {
	if u.SeparateBroker {
		c.at("separate_broker").fail("this is the broker that weir reads from; remove this key")
	}
	if u.ClientID != "" && u.ClientID == cfg.MQTT.ClientID {
		c.at("client_id").fail("mqtt.client_id is the same, so the broker would discard weir's session; choose another")
	}
}

func (cfg *Config) checkPlaceholders(c checker, u *Upstream) {
	template, err := topics.Parse(strings.TrimSuffix(u.Topic, "/"+upstream.WholeKey))
	if err != nil || u.Topic == upstream.WholeKey {
		return
	}
	for _, p := range cfg.Pipelines {
		known := slices.Concat(p.ResultLabels(), []string{"pipeline", "pane"}, cfg.tagNames(&p))
		for _, name := range template.Labels() {
			if p.SendsTo(u.Name) && !slices.Contains(known, name) {
				c.fail("the results of pipeline %q have no {%s}; %s", p.Name, name, advise(name, known))
			}
		}
	}
}
