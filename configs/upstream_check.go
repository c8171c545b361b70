package configs

import "cmp"

// check fills in an upstream's defaults, and applies its rules.
func (u *Upstream) check(c checker, _ []Pipeline) {
	u.Name = cmp.Or(u.Name, u.Type)
	if !c.at("type").oneOf(u.Type, "influxdb", "stdout") || u.Type == "stdout" {
		return
	}
	c.address(&u.URL, &u.Username, &u.Password, "http://influx:8086", "http", "https")
	if u.Database == "" && u.Bucket == "" {
		c.at("database").fail("InfluxDB needs a place to write; set database for 1.x, or org and bucket for 2.x")
	}
}
