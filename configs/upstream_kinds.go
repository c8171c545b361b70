package configs

import (
	"slices"
	"time"

	"weir/upstream"
)

// An upstreamKind is all that configs knows of one value of an upstream's type.
type upstreamKind struct {
	name        string
	keys        string // those that it takes besides name, type and timeout, with spaces between
	increments  bool   // it cannot overwrite a point
	check       func(*Upstream, checker, []Pipeline)
	destination func(*Upstream) upstream.Destination
}

const (
	loginKeys = " tls username password password_file"
	tokenKeys = " token token_file"
)

var upstreamKinds = []upstreamKind{{
	name:  ToInfluxDB,
	keys:  "url database retention_policy org bucket" + loginKeys + tokenKeys,
	check: (*Upstream).checkInfluxDB,
	destination: func(u *Upstream) upstream.Destination {
		return upstream.InfluxDB{HTTP: u.http(), Database: u.Database, RetentionPolicy: u.RetentionPolicy, Org: u.Org, Bucket: u.Bucket}
	},
}, {
	name:       ToInfluxDB3,
	keys:       "url database org bucket tls" + tokenKeys,
	increments: true,
	check:      (*Upstream).checkInfluxDB3,
	destination: func(u *Upstream) upstream.Destination {
		return upstream.InfluxDB3{HTTP: u.http(), Database: u.Database, Org: u.Org, Bucket: u.Bucket}
	},
}, {
	name:       ToVictoriaMetrics,
	keys:       "url database" + loginKeys + tokenKeys,
	increments: true,
	check:      func(u *Upstream, c checker, _ []Pipeline) { u.checkDatabaseURL(c, "http://victoria:8428") },
	destination: func(u *Upstream) upstream.Destination {
		return upstream.VictoriaMetrics{HTTP: u.http(), Database: u.Database}
	},
}, {
	name:  ToMQTT,
	keys:  "url format topic client_id retain discovery separate_broker" + loginKeys,
	check: (*Upstream).checkMQTT,
	destination: func(u *Upstream) upstream.Destination {
		broker := MQTT{URL: u.URL, ClientID: u.ClientID, Username: u.Username, Password: u.Password, TLS: u.TLS}
		return upstream.MQTT{Broker: broker.Spec(), Topic: u.Topic, Format: upstream.Format(u.Format), Retain: u.Retain, Discovery: u.homeAssistant()}
	},
}, {
	name:  ToKafka,
	keys:  "brokers format topic late_topic mechanism separate_broker" + loginKeys,
	check: (*Upstream).checkKafka,
	destination: func(u *Upstream) upstream.Destination {
		return upstream.Kafka{Cluster: u.Cluster().Spec(), Topic: u.Topic, LateTopic: u.LateTopic, Format: upstream.Format(u.Format)}
	},
}, {
	name:  ToRedis,
	keys:  "url prefix" + loginKeys,
	check: (*Upstream).checkRedis,
	destination: func(u *Upstream) upstream.Destination {
		return upstream.Redis{URL: u.URL, Username: u.Username, Password: string(u.Password), TLS: u.TLS.Spec(), Prefix: u.Prefix}
	},
}, {
	name:  ToWebhook,
	keys:  "url format headers body" + loginKeys + tokenKeys,
	check: (*Upstream).checkWebhook,
	destination: func(u *Upstream) upstream.Destination {
		return upstream.Webhook{HTTP: u.http(), Format: upstream.Format(u.Format), Body: u.Body}
	},
}, {
	name:  ToStdout,
	keys:  "format",
	check: func(u *Upstream, c checker, _ []Pipeline) { u.checkFormat(c, "table") },
	destination: func(u *Upstream) upstream.Destination {
		return upstream.Stdout{Format: upstream.Format(u.Format)}
	},
}}

// kind is the zero upstreamKind if u's type is unknown.
func (u *Upstream) kind() upstreamKind {
	if i := slices.IndexFunc(upstreamKinds, func(k upstreamKind) bool { return k.name == u.Type }); i >= 0 {
		return upstreamKinds[i]
	}
	return upstreamKind{}
}

// Spec returns an upstream that has passed its checks, as package upstream takes it.
func (u *Upstream) Spec() upstream.Spec {
	return upstream.Spec{Name: u.Name, Timeout: time.Duration(u.Timeout), Destination: u.kind().destination(u)}
}

func (u *Upstream) http() upstream.HTTP {
	spec := upstream.HTTP{URL: u.URL, Username: u.Username, Password: string(u.Password), Token: string(u.Token), TLS: u.TLS.Spec()}
	for _, h := range u.Headers {
		spec.Headers = append(spec.Headers, upstream.Header{Name: h.Name, Value: string(h.Value)})
	}
	return spec
}
