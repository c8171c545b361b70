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
	Meters  []string // those of the fields that a second pipeline takes

	config   *configs.Pipeline
	decoder  *payload.Decoder
	formulas []formula
	clashes  clashes
}

// YAML returns the pipeline, and that of its meters, as items of the list of pipelines.
func (p Pipeline) YAML() string {
	if len(p.Meters) == 0 {
		return item(p.Name, p.Keys)
	}
	return p.withMeters()
}

func item(name string, keys []string) string {
	return "  - name: " + quote(name) + "\n    " + strings.Join(append(slices.Clone(keys), windowKey), "\n    ") + "\n"
}

// decode loads the pipeline, and gives emit the messages' readings. It reports whether the pipeline loads.
func (p *Pipeline) decode(messages []message, texts []string, emit func(*stream.Reading)) bool {
	cfg, err := configs.Parse("init.yaml", []byte("pipelines:\n"+p.YAML()), configs.ForReplay)
	if err != nil {
		return false
	}
	p.config = &cfg.Pipelines[0]
	if p.decoder, err = payload.NewDecoder(p.config.DecoderSpec(cfg.Limits, payload.Wanted{All: true, Texts: texts})); err != nil {
		return false
	}
	for _, m := range messages {
		if m.topic == "" {
			p.decoder.DecodeBare(m.payload, m.arrival, emit)
		} else {
			p.decoder.Decode([]byte(m.topic), m.payload, m.arrival, emit)
		}
	}
	return true
}

// try decodes the messages, notes what they gave, and reports whether that is any reading.
func (p *Pipeline) try(messages []message) bool {
	var texts []string
	for _, f := range p.formulas {
		texts = append(texts, f.source)
	}
	devices, fields := map[string]bool{}, map[string]bool{}
	p.Fields, p.clashes = nil, clashes{}
	loads := p.decode(messages, texts, func(r *stream.Reading) {
		devices[string(r.Device)] = true
		p.clashes.note(r)
		for _, v := range r.Fields {
			if !fields[v.Name] {
				fields[v.Name], p.Fields = true, append(p.Fields, v.Name)
			}
		}
	})
	p.Devices = len(devices)
	return loads && p.Devices > 0
}

// review completes a pipeline that gives readings, from what they were.
func (p *Pipeline) review(messages []message) {
	p.Keys = append(p.Keys, p.clashes.comment()...)
	p.listFields()
	p.findMeters(messages)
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
