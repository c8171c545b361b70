package discover

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"weir/configs"
	"weir/payload"
	"weir/stream"
)

const (
	maxPipelines = 50
	windowKey    = "window: {type: tumbling, size: 1m}"
)

// Pipeline is one pipeline that is known to give readings.
type Pipeline struct {
	Name    string
	Keys    []string // lines of YAML, which may end in a comment
	Devices int
	Fields  []string
	decoder *payload.Decoder
}

// YAML returns the pipeline as an item of the list of pipelines.
func (p Pipeline) YAML() string {
	return "  - name: " + quote(p.Name) + "\n    " + strings.Join(append(slices.Clone(p.Keys), windowKey), "\n    ") + "\n"
}

// try loads the pipeline, decodes the messages, and reports whether they gave readings.
func (p *Pipeline) try(messages []message) bool {
	cfg, err := configs.Parse("init.yaml", []byte("pipelines:\n"+p.YAML()), configs.ForReplay)
	if err != nil {
		return false
	}
	if p.decoder, err = payload.NewDecoder(cfg.Pipelines[0].DecoderSpec(cfg.Limits, payload.Wanted{All: true})); err != nil {
		return false
	}
	devices, fields := map[string]bool{}, map[string]bool{}
	note := func(r *stream.Reading) {
		devices[string(r.Device)] = true
		for _, v := range r.Fields {
			if !fields[v.Name] {
				fields[v.Name], p.Fields = true, append(p.Fields, v.Name)
			}
		}
	}
	for _, m := range messages {
		if m.topic == "" {
			p.decoder.DecodeBare(m.payload, 0, note)
		} else {
			p.decoder.Decode([]byte(m.topic), m.payload, 0, note)
		}
	}
	p.Devices = len(devices)
	return p.Devices > 0
}

// add gives the pipeline a name of its own.
func (f *Findings) add(p Pipeline) {
	base := p.Name
	for n := 2; slices.ContainsFunc(f.Pipelines, func(other Pipeline) bool { return other.Name == p.Name }); n++ {
		p.Name = base + "_" + strconv.Itoa(n)
	}
	f.Pipelines = append(f.Pipelines, p)
}

// pipelineName makes a measurement's name that needs no quotes in a query.
func pipelineName(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	name := strings.Join(words, "_")
	if name == "" || name == "time" || len(name) > 40 || !unicode.IsLetter(rune(name[0])) || strings.HasSuffix(name, "_late") {
		return "readings"
	}
	return name
}

// quote writes any text as a YAML string that the config's ${VAR} leaves alone.
func quote(text string) string {
	isWord := len(text) > 1 && unicode.IsLetter(rune(text[0])) && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
	})
	if isWord && !slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

func quoteList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// summarize lists the first few texts for a comment, where a line break or an escape code must not get through.
func summarize(texts []string, most int) string {
	var shown []string
	for _, text := range texts[:min(len(texts), most)] {
		quoted := strconv.Quote(fmt.Sprintf("%.60s", text))
		shown = append(shown, quoted[1:len(quoted)-1])
	}
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(texts)-most)
	}
	return strings.Join(shown, ", ")
}
