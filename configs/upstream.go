package configs

// The values of an upstream's type.
const (
	ToInfluxDB        = "influxdb"
	ToInfluxDB3       = "influxdb3"
	ToVictoriaMetrics = "victoriametrics"
	ToMQTT            = "mqtt"
	ToKafka           = "kafka"
	ToRedis           = "redis"
	ToWebhook         = "webhook"
	ToStdout          = "stdout"
)

// Upstream is one receiver of results. Each type takes only some of the keys.
type Upstream struct {
	Name            string   `json:"name"` // by default, the type
	Type            string   `json:"type"`
	URL             string   `json:"url"`
	Database        string   `json:"database"`         // InfluxDB 1.x and 3; VictoriaMetrics makes it the label db
	RetentionPolicy string   `json:"retention_policy"` // InfluxDB 1.x
	Org             string   `json:"org"`              // InfluxDB 2.x
	Bucket          string   `json:"bucket"`           // InfluxDB 2.x
	Username        string   `json:"username"`
	Password        Secret   `json:"password"`
	PasswordFile    string   `json:"password_file"`
	Token           Secret   `json:"token"`
	TokenFile       string   `json:"token_file"`
	TLS             TLS      `json:"tls"`
	Timeout         Duration `json:"timeout"` // for one batch

	Format         string   `json:"format"`          // json, line, table (stdout) or accumulators (for a hub)
	Topic          string   `json:"topic"`           // mqtt: a template; kafka: a name
	LateTopic      string   `json:"late_topic"`      // kafka: where too-late readings go
	ClientID       string   `json:"client_id"`       // mqtt: by default, a new one at each start
	Retain         bool     `json:"retain"`          // mqtt: the broker keeps the last message of each topic
	SeparateBroker bool     `json:"separate_broker"` // mqtt, kafka: nothing sent there comes back to this agent
	Brokers        []string `json:"brokers"`         // kafka: each as host:port
	Mechanism      string   `json:"mechanism"`       // kafka: plain, scram-sha-256 or scram-sha-512
	Prefix         string   `json:"prefix"`          // redis: the start of every key
	Headers        []Header `json:"headers"`         // webhook: sent with each request
	Body           string   `json:"body"`            // webhook: a request for each event of an alarm, with placeholders
	Discovery      string   `json:"discovery"`       // mqtt: homeassistant

	Announced map[string][]string `json:"-" config:"-"`         // mqtt: by pipeline, the alarms that are announced with its results
	Encrypted bool                `json:"encrypted" config:"-"` // kafka: the key tls was written, if only as {}
}

// Header is sent with each request to a webhook.
type Header struct {
	Name  string `json:"name"`
	Value Secret `json:"value"`
}

// Cluster returns the connection settings of a Kafka upstream.
func (u *Upstream) Cluster() Kafka {
	k := Kafka{Brokers: u.Brokers, Username: u.Username, Password: u.Password, Mechanism: u.Mechanism}
	if u.Encrypted {
		k.TLS = &u.TLS
	}
	return k
}

// Needs says what an upstream wants in a result beyond its fields.
type Needs struct {
	Increments   bool `json:"increments,omitempty"`   // it cannot overwrite a point
	Accumulators bool `json:"accumulators,omitempty"` // another weir merges what it receives
}

// Needs returns what the pipelines that feed u must put in their results.
func (u *Upstream) Needs() Needs {
	return Needs{
		Increments:   u.kind().increments,
		Accumulators: u.Format == "accumulators",
	}
}
