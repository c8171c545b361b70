package payload

import (
	"encoding/json"
	"testing"

	"weir/configs"
)

const referenceBody = `{"ts":1741942800123,"temperature":21.53,"humidity":48.2,"pressure":1013.25}`

func BenchmarkReference(b *testing.B) {
	p := &configs.Pipeline{Source: configs.Source{Topic: "sensors/{device}/env", Time: configs.Time{Field: "ts"}}}
	d, err := NewDecoder(p, configs.Limits{Nesting: 32, Fields: 1000}, Wanted{All: true})
	if err != nil {
		b.Fatal(err)
	}
	topic, body := []byte("sensors/d17/env"), []byte(referenceBody)
	b.ReportAllocs()
	for b.Loop() {
		if d.Decode(topic, body, 1, func(*Reading) {}).Readings != 1 {
			b.Fatal("no reading")
		}
	}
}

// BenchmarkReferenceByEncodingJSON is the yardstick.
func BenchmarkReferenceByEncodingJSON(b *testing.B) {
	body := []byte(referenceBody)
	var into struct {
		TS          int64   `json:"ts"`
		Temperature float64 `json:"temperature"`
		Humidity    float64 `json:"humidity"`
		Pressure    float64 `json:"pressure"`
	}
	for b.Loop() {
		if err := json.Unmarshal(body, &into); err != nil {
			b.Fatal(err)
		}
	}
}
