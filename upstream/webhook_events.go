package upstream

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"weir/placeholders"
	"weir/stream"
)

// Body is the request that a webhook is sent for each event of an alarm.
type Body struct {
	placeholders.Template
	IsJSON bool
}

var startsAsJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// ParseBody takes text that starts as a JSON object does, or as a list of them, for JSON.
func ParseBody(text string) Body {
	return Body{placeholders.Parse(text), startsAsJSON.MatchString(text)}
}

// Sound reports whether the body is well formed whatever its values are. In JSON, each placeholder must be within a string.
func (b Body) Sound() bool {
	return !b.IsJSON || json.Valid(b.Append(nil, func(string) string { return "x" }))
}

func (b Body) contentType() string {
	if b.IsJSON {
		return "application/json"
	}
	return "text/plain; charset=utf-8"
}

// encode makes a record of one part for an event, and none for a result.
func (b Body) encode(records []byte, r *stream.Result) ([]byte, error) {
	if r.Event == nil {
		return records, nil
	}
	filled := b.Append(records, func(name string) string {
		value := strings.ToValidUTF8(placeholders.Value(r, name), "\uFFFD")
		if !b.IsJSON {
			return value
		}
		quoted, _ := json.Marshal(value) // any string can be
		return string(quoted[1 : len(quoted)-1])
	})
	return endPart(filled, len(records)), nil
}

// oneByOne is a Sink that makes a request of each record, in order.
type oneByOne struct{ *endpoint }

func (s oneByOne) Write(ctx context.Context, batch []byte) error {
	var verdicts []Verdict
	for parts := partsOf(batch); parts.More(); {
		if err := s.endpoint.Write(ctx, parts.Blob(nil)); err != nil {
			failure := asFailure(err)
			if failure.blamesResults() {
				verdicts = append(verdicts, Verdict{Refusal: err})
			}
			failure.Verdicts = func(int) []Verdict { return verdicts }
			return failure
		}
		verdicts = append(verdicts, Verdict{Stored: true})
	}
	return nil
}
