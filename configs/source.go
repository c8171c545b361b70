package configs

// Source is the part of a pipeline that says how messages become readings.
type Source struct {
	Topic   string   `json:"topic,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	Preset  string   `json:"preset,omitempty"`
	Format  string   `json:"format,omitempty"`
	Time    Time     `json:"time"`
	Key     []string `json:"key"` // nil: every label; empty: one window for everything
}

// Time says where a reading's time is. With no Field, it is the arrival time.
type Time struct {
	Field  string `json:"field,omitempty"`
	Unit   string `json:"unit,omitempty"`
	Layout string `json:"layout,omitempty"`
	Zone   string `json:"zone,omitempty"`
}
