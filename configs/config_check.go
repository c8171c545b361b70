package configs

import (
	"cmp"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/internal/zone"
)

// check fills in the defaults of the whole config, and applies the rules.
func (cfg *Config) check(c checker) {
	cfg.checkState(c)
	cfg.Status.check(c.at("status"))
	if c.loader.purpose == ForStatus {
		return
	}
	cfg.MQTT.check(c.at("mqtt"))
	if cfg.Kafka != nil {
		c.refuse("an agent reads from mqtt or from kafka, not both", "mqtt")
		cfg.Kafka.checkSource(c.at("kafka"))
	}
	cfg.Limits.check(c.at("limits"))
	cfg.checkPipelines(c.at("pipelines"))
	cfg.checkTags(c)
	cfg.checkUpstreams(c.at("upstreams"))
	cfg.checkRoutes(c)
	cfg.checkAlarmDelivery(c)
	cfg.checkDelivery(c)
	cfg.checkOverlap(c)
	cfg.checkIdentities(c)
}

func (cfg *Config) checkState(c checker) {
	switch dir := c.at("state_dir"); {
	case !dir.set():
		fromSystemd, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":")
		cfg.StateDir = cmp.Or(fromSystemd, "/var/lib/weir")
	case cfg.StateDir == "":
		dir.fail("the path is empty; write one such as /var/lib/weir")
	case !dir.node.override: // a variable's or a flag's path starts at the working directory
		cfg.StateDir = c.loader.besideConfig(cfg.StateDir)
	}
	positive(c.at("state_ttl"), &cfg.StateTTL, Duration(7*day))
	cfg.Zone = zone.Machine()
	positive(c.at("memory_limit"), &cfg.MemoryLimit, 64<<20)
	positive(c.at("outbox").at("max_size"), &cfg.Outbox.MaxSize, 256<<20)
	positive(c.at("history").at("max_size"), &cfg.History.MaxSize, 128<<20)
	positive(c.at("checkpoint").at("interval"), &cfg.Checkpoint.Interval, Duration(15*time.Minute))
	orDefault(c.at("checkpoint").at("min_pause"), &cfg.Checkpoint.MinPause, Duration(time.Second))
}

func (k *Kafka) checkSource(c checker) {
	if len(k.Topics) == 0 {
		c.at("topics").fail("no topic is named; list those to read")
	}
}

func (s *Status) check(c checker) {
	orDefault(c.at("listen"), &s.Listen, "127.0.0.1:9476")
	if s.ReportEvery != 0 && s.ReportEvery < Duration(time.Second) {
		c.at("report_every").fail("%v is too often; write 1s or more", s.ReportEvery)
	}
	if s.Listen == "off" {
		return
	}
	host, port, err := net.SplitHostPort(s.Listen)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		c.at("listen").fail(`%q is not an address and a port; write one such as "127.0.0.1:9476", or "off"`, s.Listen)
		return
	}
	ip, _ := netip.ParseAddr(host)
	local := host == "localhost" || ip.IsLoopback()
	tokenGiven := s.Token != "" || c.at("token").failed() || c.at("token_file").failed()
	if !local && !tokenGiven {
		c.at("listen").fail("%s is open to the network, and the page shows your devices; set token or token_file, or listen on 127.0.0.1", s.Listen)
	}
}

func (l *Limits) check(c checker) {
	const largestMQTTPacket = 256 << 20
	positive(c.at("message_size"), &l.MessageSize, 1<<20)
	if l.MessageSize > largestMQTTPacket {
		c.at("message_size").fail("MQTT carries no message over 256MiB; lower it")
	}
	positive(c.at("nesting"), &l.Nesting, 32)
	positive(c.at("fields"), &l.Fields, 2000)
	positive(c.at("keys"), &l.Keys, 2_000_000)
	positive(c.at("state_size"), &l.StateSize, defaultStateSize())
	positive(c.at("raw_readings"), &l.RawReadings, 100_000)
}

func (cfg *Config) checkPipelines(c checker) {
	if len(cfg.Pipelines) == 0 {
		c.fail(`there is no pipeline; add one, or let "weir init" write a config for your devices`)
	}
	for i := range cfg.Pipelines {
		p, earlier := &cfg.Pipelines[i], cfg.Pipelines[:i]
		if !p.compileSQL(c.index(i), earlier) {
			continue
		}
		if j := slices.IndexFunc(earlier, func(e Pipeline) bool { return e.Name == p.From }); j >= 0 && p.From != "" && p.Key == nil {
			p.Key = append([]string{}, earlier[j].KeyLabels()...)
		}
		p.checkSource(c.index(i))
		p.check(c.index(i), earlier)
	}
}

func (cfg *Config) checkUpstreams(c checker) {
	if len(cfg.Upstreams) == 0 && c.loader.purpose == ForRun {
		cfg.Upstreams = []Upstream{{Name: "stdout", Type: "stdout"}}
	}
	if len(cfg.Upstreams) == 0 && c.loader.purpose == ForBackfill {
		c.fail("there is no upstream to send to; add one")
	}
	for i := range cfg.Upstreams {
		u := &cfg.Upstreams[i]
		u.check(c.index(i), cfg.Pipelines)
		name := c.index(i).at("name")
		if name.name(u.Name) && slices.ContainsFunc(cfg.Upstreams[:i], func(earlier Upstream) bool { return earlier.Name == u.Name }) {
			name.fail("there are two upstreams named %q; rename one", u.Name)
		}
	}
}

// checkRoutes checks the upstreams that each pipeline names.
func (cfg *Config) checkRoutes(c checker) {
	if len(cfg.Upstreams) == 0 || c.at("upstreams").failed() {
		return // a recording can be replayed with the pipelines alone
	}
	var names []string
	for _, u := range cfg.Upstreams {
		names = append(names, u.Name)
	}
	for i, p := range cfg.Pipelines {
		for j, name := range p.Upstreams {
			if !slices.Contains(names, name) {
				c.at("pipelines").index(i).at("upstreams").index(j).fail("there is no upstream %q; %s", name, advise(name, names))
			}
		}
	}
}
