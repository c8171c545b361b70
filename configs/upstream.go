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
	Name            string   `json:"name"`
	Type            string   `json:"type"`
	URL             string   `json:"url"`
	Database        string   `json:"database"`
	RetentionPolicy string   `json:"retention_policy"`
	Org             string   `json:"org"`
	Bucket          string   `json:"bucket"`
	Username        string   `json:"username"`
	Password        Secret   `json:"password"`
	PasswordFile    string   `json:"password_file"`
	Token           Secret   `json:"token"`
	TokenFile       string   `json:"token_file"`
	TLS             TLS      `json:"tls"`
	Timeout         Duration `json:"timeout"` // for one batch

	Format    string   `json:"format"`     // json, line, table or accumulators
	Topic     string   `json:"topic"`      // mqtt: a template; kafka: a name
	LateTopic string   `json:"late_topic"` // kafka: for too-late readings
	ClientID  string   `json:"client_id"`
	Retain    bool     `json:"retain"`
	Brokers   []string `json:"brokers"`
	Mechanism string   `json:"mechanism"`
	Prefix    string   `json:"prefix"` // redis: the start of every key
	Headers   []Header `json:"headers"`
}

// Header is sent with each request to a webhook.
type Header struct {
	Name  string `json:"name"`
	Value Secret `json:"value"`
}

// Needs says what an upstream wants in a result beyond its fields.
type Needs struct {
	Increments   bool `json:"increments,omitempty"`   // it cannot overwrite a point
	Accumulators bool `json:"accumulators,omitempty"` // another weir merges what it receives
}

// Needs returns what the pipelines that feed u must put in their results.
func (u *Upstream) Needs() Needs {
	return Needs{
		Increments:   u.Type == ToInfluxDB3 || u.Type == ToVictoriaMetrics,
		Accumulators: u.Format == "accumulators",
	}
}
