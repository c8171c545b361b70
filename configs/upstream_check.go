package configs

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
)

// check fills in an upstream's defaults, and applies its rules.
func (u *Upstream) check(c checker, pipelines []Pipeline) {
	u.Name = cmp.Or(u.Name, u.Type)
	var types []string
	for _, kind := range upstreamKinds {
		types = append(types, kind.name)
	}
	if !c.at("type").oneOf(u.Type, types...) {
		return
	}
	u.refuseOtherKeys(c)
	positive(c.at("timeout"), &u.Timeout, Duration(30*time.Second))
	u.kind().check(u, c, pipelines)
	if strings.ContainsFunc(u.Name, unicode.IsControl) {
		c.at("name").fail("the name has a line break or a control character; remove it")
	}
	if u.kind().increments {
		u.checkWithdrawals(c, pipelines)
	}
}

// checkWithdrawals refuses what no query could get right on a server that cannot overwrite: a session that
// was merged keeps its readings there, one that fails having must not count, and the two look alike.
func (u *Upstream) checkWithdrawals(c checker, pipelines []Pipeline) {
	for _, p := range pipelines {
		if p.SendsTo(u.Name) && p.Window.Type == Session && p.Having != "" {
			c.fail("pipeline %q has sessions and having, and %s cannot take back a session that stops passing; "+
				"remove having and filter in the query, or list only other upstreams in that pipeline", p.Name, u.Type)
		}
	}
}

func (u *Upstream) refuseOtherKeys(c checker) {
	own := strings.Fields(u.kind().keys)
	for _, other := range upstreamKinds {
		for key := range strings.FieldsSeq(other.keys) {
			if !slices.Contains(own, key) {
				c.refuse("an upstream of type "+u.Type+" has no use for it", key)
			}
		}
	}
}

func (u *Upstream) checkFormat(c checker, others ...string) {
	orDefault(c.at("format"), &u.Format, "json")
	c.at("format").oneOf(u.Format, append([]string{"json", "line"}, others...)...)
}

// checkURL returns nil if the URL is unusable. secure is the scheme that encrypts.
func (u *Upstream) checkURL(c checker, example, plain, secure string) *url.URL {
	address := c.address(&u.URL, &u.Username, &u.Password, example, plain, secure)
	if address != nil && address.Scheme == plain && u.TLS != (TLS{}) {
		c.at("url").fail("tls is set, but %s:// does not encrypt; use %s://", plain, secure)
	}
	return address
}

func (u *Upstream) checkHTTP(c checker, example string) *url.URL {
	address := u.checkURL(c, example, "http", "https")
	switch {
	case u.Token != "" && u.Username != "":
		c.at("username").fail("a token is set too, and a request carries only one of them; keep one")
	case u.Password != "" && u.Username == "":
		c.at("username").fail("a password needs a user name; add one, or give the secret as token")
	case strings.ContainsFunc(string(u.Token), unicode.IsControl):
		c.at("token").fail("the token has a line break or a control character; remove it")
	}
	return address
}

func (u *Upstream) checkDatabaseURL(c checker, example string) {
	if address := u.checkHTTP(c, example); address != nil {
		path := strings.TrimSuffix(address.Path, "/")
		if address.RawQuery != "" || strings.HasSuffix(path, "/write") || strings.HasSuffix(path, "/write_lp") {
			c.at("url").fail("weir adds the write endpoint and its query; give the server's address alone, such as %q", example)
		}
	}
}

func (u *Upstream) checkInfluxDB3(c checker, pipelines []Pipeline) {
	u.checkDatabaseURL(c, "http://influx:8181")
	switch {
	case u.Database == "" && u.Bucket == "":
		c.at("database").fail("InfluxDB needs a place to write; set database, or bucket for Cloud Serverless and Dedicated")
	case u.Bucket == "":
		c.refuse("org goes with bucket, for Cloud Serverless and Dedicated", "org")
	default:
		c.refuse("this is for Core and Enterprise, and bucket is for Cloud", "database")
	}
	u.checkFieldTypes(c, pipelines)
}

func (u *Upstream) checkInfluxDB(c checker, pipelines []Pipeline) {
	u.checkDatabaseURL(c, "http://influx:8086")
	switch {
	case u.Database == "" && u.Bucket == "":
		c.at("database").fail("InfluxDB needs a place to write; set database for 1.x, or org and bucket for 2.x")
	case u.Bucket == "":
		c.refuse("org goes with bucket, for 2.x, and database is for 1.x", "org")
	case u.Org == "":
		c.at("org").fail("a bucket belongs to an organization; set org")
	default:
		c.refuse("this is for 1.x, and bucket is for 2.x", "database", "retention_policy")
	}
	u.checkFieldTypes(c, pipelines)
}

// SendsTo reports whether the pipeline's results go to the upstream of that name.
func (p *Pipeline) SendsTo(upstream string) bool {
	return !p.OnlyAlarms() && (p.Upstreams == nil || slices.Contains(p.Upstreams, upstream))
}

// checkFieldTypes refuses pipelines that could write one field both as an integer and as a float:
// the database would keep whichever came first, and refuse the other for good.
func (u *Upstream) checkFieldTypes(c checker, pipelines []Pipeline) {
	writesCounts := func(p *Pipeline) bool {
		return p.Window.Type != NoWindow && slices.Contains(p.usedAggregates(), "count")
	}
	for _, p := range pipelines {
		writesIntegers := writesCounts(&p) && p.Output.Counts != "float"
		if !p.SendsTo(u.Name) || !writesIntegers {
			continue
		}
		for _, q := range pipelines {
			switch {
			case !q.SendsTo(u.Name):
			case q.AllowedLateness != nil && p.Output.Measurement == q.Name+"_late":
				c.fail("pipeline %q writes to %q, where the too-late readings of %q go; give it another output.measurement", p.Name, p.Output.Measurement, q.Name)
			case q.Output.Measurement == p.Output.Measurement && q.Output.Counts == "float" && writesCounts(&q):
				c.fail("pipelines %q and %q write counts to %q, one as integers and one as floats; give them the same output.counts", p.Name, q.Name, p.Output.Measurement)
			}
		}
	}
}

func (u *Upstream) checkWebhook(c checker, _ []Pipeline) {
	u.checkHTTP(c, "https://example.com/hook")
	u.checkFormat(c)
	for i, h := range u.Headers {
		at := c.at("headers").index(i)
		if !consistsOf(h.Name, "-_.") {
			at.at("name").fail("%q cannot name a header; use letters, digits and hyphens", h.Name)
		}
		if strings.ContainsFunc(string(h.Value), unicode.IsControl) {
			at.at("value").fail("the value has a line break or a control character; remove it")
		}
	}
}

// consistsOf reports whether name is one or more ASCII letters, digits and marks.
func consistsOf(name, marks string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

func (u *Upstream) checkRedis(c checker, _ []Pipeline) {
	address := u.checkURL(c, "redis://127.0.0.1:6379", "redis", "rediss")
	if address != nil && (strings.Trim(address.Path, "/0123456789") != "" || address.RawQuery != "") {
		c.at("url").fail(`only a database number may follow the port; write a URL such as "redis://127.0.0.1:6379/2"`)
	}
	u.Prefix = cmp.Or(strings.TrimSuffix(u.Prefix, ":"), "weir")
}
