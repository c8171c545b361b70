package pipeline

import (
	"strconv"
	"time"

	"weir/aggregates"
	"weir/hub"
	"weir/stream"
)

// output implements operator.Emitter: it sends a pipeline's results out, and its windows on to whatever merges them.
type output struct {
	graph    *common
	pipeline *pipeline
	above    []*pipeline

	// Memory for the window in hand.
	partial aggregates.Partial
	key     stream.Labels
	encoded []byte
}

func (o *output) Result(r *stream.Result) {
	r.Pipeline = o.pipeline.Name
	o.pipeline.legacy.tenancy.place(r)
	if r.Event == nil {
		o.pipeline.progress.stats.Firings[r.Pane]++
	} else if r.Event.Raised {
		o.pipeline.progress.stats.Episodes++
	}
	o.graph.work += resultWork + len(r.Fields)
	if o.pipeline.Relabeller != nil {
		r = o.pipeline.Relabeller.Apply(r)
	}
	o.graph.emit(r)
}

func (o *output) Busy() bool { return o.pipeline.busy() }

func (o *output) Window(r *stream.Result, key string, fresh aggregates.Partial, closes bool) {
	if o.pipeline.ToHub {
		r.Accumulators = o.encode(r, fresh, closes)
	}
	if len(r.Fields) > 0 || r.Accumulators != nil {
		o.Result(r)
		o.show(r, key)
	}
	if len(o.above) > 0 && !fresh.Set.Empty() {
		o.partial = fresh
		o.pass(key, fromBelow{partial: &o.partial, mark: -stream.Forever})
	}
}

func (o *output) Mark(key string, mark stream.Time, quiet time.Duration) {
	o.pass(key, fromBelow{mark: mark, quiet: quiet})
}

func (o *output) pass(key string, in fromBelow) {
	for _, p := range o.above {
		o.key = append(o.key[:0], key...)
		in.device = o.key
		if p.merge(in) != nil { // no limit applies, so the store has failed, which Err reports
			p.progress.stats.Refused++
		}
	}
}

func (o *output) encode(r *stream.Result, fresh aggregates.Partial, closes bool) []byte {
	g := o.graph
	g.sequence++
	m := hub.Message{
		// After a loss of state the sequence may repeat, so each era is another origin.
		Origin:   g.spec.Origin + "/" + strconv.FormatUint(uint64(g.points.Era), 36) + "/" + o.pipeline.ID,
		Sequence: g.sequence, Partial: fresh, Closes: closes,
	}
	m.Labels = append(append(m.Labels, r.Key...), r.Tags...)
	o.encoded = m.Append(o.encoded[:0])
	return o.encoded
}
