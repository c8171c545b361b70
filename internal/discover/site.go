package discover

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"weir/configs"
)

// Site is the part of a config that messages cannot tell.
type Site struct {
	Broker, Username, PasswordFile string
	CAFile, CertFile, KeyFile      string
	Influx, Database               string
}

// MQTT checks the site, and returns its broker as the config will describe it.
func (s Site) MQTT() (configs.MQTT, error) {
	for _, address := range []string{s.Broker, s.Influx} {
		if u, err := url.Parse(address); err != nil && strings.Contains(address, "@") || err == nil && (u.User != nil || strings.Contains(u.Opaque+u.Path, "@")) {
			return configs.MQTT{}, errors.New("a URL has credentials, which init will not print; use --username and --password-file for the broker, and add the upstream's to the config")
		}
	}
	stub := Pipeline{Name: "stub", Keys: []string{"topic: stub"}}
	cfg, err := configs.Parse("init.yaml", []byte(s.yaml()+"pipelines:\n"+stub.YAML()), configs.ForRun)
	if problems, ok := errors.AsType[*configs.Problems](err); ok {
		return configs.MQTT{}, fmt.Errorf("%s: %s", problems.List[0].Key, problems.List[0].Message)
	} else if err != nil {
		return configs.MQTT{}, err
	}
	return cfg.MQTT, nil
}

func (s Site) yaml() string {
	text := "mqtt:\n  url: " + quote(s.Broker) + "\n"
	if s.Username != "" {
		text += "  username: " + quote(s.Username) + "\n"
	}
	text += fileKey("  password_file", s.PasswordFile)
	if tls := fileKey("    ca_file", s.CAFile) + fileKey("    cert_file", s.CertFile) + fileKey("    key_file", s.KeyFile); tls != "" {
		text += "  tls:\n" + tls
	}
	return text + "upstreams:\n  # The database must exist. For InfluxDB 2, write org, bucket and token_file in place of database.\n" +
		"  - {name: db, type: influxdb, url: " + quote(s.Influx) + ", database: " + quote(s.Database) + "}\n"
}

// fileKey makes the path absolute, since the config may be saved anywhere.
func fileKey(key, path string) string {
	if path == "" {
		return ""
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return key + ": " + quote(path) + "\n"
}

// Config returns a whole, commented config.
func (f Findings) Config(site Site) string {
	var text strings.Builder
	text.WriteString("# Made by weir init. Try it with: weir check --connect --config THIS_FILE\n" + site.yaml())
	text.WriteString("pipelines:  # each writes the mean, min, max and count of every field, for each device and minute\n")
	for _, p := range f.Pipelines {
		if devices := fmt.Sprint(p.Devices, " devices"); p.Devices > 0 {
			if p.Devices == 1 {
				devices = "1 device"
			}
			fmt.Fprintf(&text, "  # Heard %s: %s\n", devices, summarize(p.Fields, 6))
		}
		text.WriteString(p.YAML())
	}
	if len(f.LeftOut) > 0 {
		text.WriteString("# Left out: " + f.LeftOutSummary() + "\n")
	}
	return text.String()
}

// LeftOutSummary lists the first few topics that were left out, and any fault in them, safely for a terminal.
func (f Findings) LeftOutSummary() string {
	if f.Fault != nil {
		return summarize(f.LeftOut, 5) + "; " + f.Fault.Error() // which quotes what it shows of the message
	}
	return summarize(f.LeftOut, 5)
}
