package configs

// Upstream is one receiver of results.
type Upstream struct {
	Name         string `json:"name"`
	Type         string `json:"type"`
	URL          string `json:"url"`
	Database     string `json:"database"`
	Org          string `json:"org"`
	Bucket       string `json:"bucket"`
	Username     string `json:"username"`
	Password     Secret `json:"password"`
	PasswordFile string `json:"password_file"`
	Token        Secret `json:"token"`
	TokenFile    string `json:"token_file"`
	TLS          TLS    `json:"tls"`
}

// Needs says what an upstream wants in a result beyond its fields.
type Needs struct {
	Increments   bool `json:"increments,omitempty"`   // it cannot overwrite a point
	Accumulators bool `json:"accumulators,omitempty"` // another weir merges what it receives
}
