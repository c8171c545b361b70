package export

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"weir/configs"
	"weir/stream"
)

// knownKeys are those of a pipeline that the exporter translates, refuses itself, or knows to change no row.
// Any other is refused, so that a new key is never dropped in silence.
const knownKeys = `name from sql topic topic_label exclude preset format decimal types time key records labels values skip quality samples csv
	rebirth item_names origin repeats also fields filter dedup window watermark allowed_lateness hold nulls trigger evictor
	aggregates weight compute having top output upstreams`

const knownLabelKeys = "name path split first last optional"

// checkKeys refuses what Flink SQL has no words for, in the pipeline or one that feeds it.
func (e *exporter) checkKeys(p *configs.Pipeline) {
	refuseUnknown(e, p, knownKeys)
	if p.Types == configs.TypesKeep {
		e.refuse("types", "a column has its type before any value comes; remove it, and give each field its type")
	}
	for _, f := range p.Fields {
		if f.IsGlob() {
			e.refuse("fields", "%q is a glob, and a table needs its columns; name each", f.Name)
		}
	}
	for _, l := range p.Labels {
		refuseUnknown(e, l, knownLabelKeys)
	}
}

func refuseUnknown[T *configs.Pipeline | configs.Label](e *exporter, section T, known string) {
	var keys map[string]json.RawMessage
	text, _ := json.Marshal(section) // as it is stored, with only the keys that are set
	_ = json.Unmarshal(text, &keys)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(strings.Fields(known), key) {
			e.refuse(key, "Flink SQL has nothing that does the same; export a copy of the pipeline without it")
		}
	}
}

// kindOf is the type of a listed field.
func (e *exporter) kindOf(name string) stream.Kind {
	if i := slices.IndexFunc(e.listed, func(f configs.Field) bool { return f.Name == name }); i >= 0 {
		return e.listed[i].Type.OrFloat()
	}
	return stream.KindFloat
}
