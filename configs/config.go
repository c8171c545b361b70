// Package configs layers YAML, TOML or JSON files, WEIR_ variables and flags into typed, validated settings.
//
// The json tags are the config keys. Load fills in every default, so code that
// receives a Config never applies one. A Pipeline is also stored with the state,
// as JSON, so it holds no secret and its keys are part of the disk format.
package configs

import "time"

// Config is one agent's settings.
type Config struct {
	StateDir    string     `json:"state_dir"`
	StateTTL    Duration   `json:"state_ttl"`
	MemoryLimit Size       `json:"memory_limit"`
	MQTT        MQTT       `json:"mqtt"`
	Kafka       *Kafka     `json:"kafka,omitempty"`
	Status      Status     `json:"status"`
	Checkpoint  Checkpoint `json:"checkpoint"`
	Outbox      Outbox     `json:"outbox"`
	History     History    `json:"history"`
	Limits      Limits     `json:"limits"`
	Tags        []Tag      `json:"tags"`
	Upstreams   []Upstream `json:"upstreams"`
	Pipelines   []Pipeline `json:"pipelines"`

	Overrides Overrides `json:"-"`
	Zone      string    `json:"-"` // the machine's, when the config was loaded
}

// Duration is a length of time, written with a unit.
type Duration time.Duration

// Size is a number of bytes, written with a unit.
type Size int64

// Secret is text that must never be printed. Convert it to a string to use it.
type Secret string

// Kafka is a cluster to read from, in place of an MQTT broker.
type Kafka struct {
	Brokers      []string `json:"brokers"`
	Topics       []string `json:"topics"`
	Username     string   `json:"username"`
	Password     Secret   `json:"password"`
	PasswordFile string   `json:"password_file"`
	Mechanism    string   `json:"mechanism"`
	TLS          *TLS     `json:"tls,omitempty"`
}

// TLS names a private CA and a client certificate.
type TLS struct {
	CAFile     string `json:"ca_file"`
	CertFile   string `json:"cert_file"`
	KeyFile    string `json:"key_file"`
	ServerName string `json:"server_name"`
}

// Status is the read-only listener, and the figures that weir sends about itself.
type Status struct {
	Listen      string   `json:"listen"` // "off" for none
	Token       Secret   `json:"token"`
	TokenFile   string   `json:"token_file"`
	ReportEvery Duration `json:"report_every"` // 0: send nothing upstream
}

// Checkpoint says how often the journal is folded into the database.
type Checkpoint struct {
	Interval Duration `json:"interval"`
	MinPause Duration `json:"min_pause"`
}

// Outbox bounds the results that wait for an upstream.
type Outbox struct {
	MaxSize Size `json:"max_size"`
}

// History bounds what is kept on disk so that late readings can correct it.
type History struct {
	MaxSize Size `json:"max_size"`
}

// Limits bound what one message or one site may cost.
type Limits struct {
	MessageSize Size `json:"message_size"`
	Nesting     int  `json:"nesting"`
	Fields      int  `json:"fields"`               // for each key
	Keys        int  `json:"keys"`                 // for each pipeline
	StateSize   Size `json:"state_size,omitempty"` // of all keys on disk
	RawReadings int  `json:"raw_readings"`         // for each window that must keep them
}

// Tag is put on every point.
type Tag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
