package status

import (
	"cmp"
	"slices"
	"time"
)

// Sample is one point of a plot.
type Sample struct {
	Time  time.Time `json:"time"`
	Value float64   `json:"value"`
	Pane  string    `json:"pane"`
}

// maxSamples is about one for each pixel of a wide plot.
const maxSamples = 600

// thinner keeps the shape of any number of samples in bounded memory: the least and the greatest of each stretch
// of time. The stretches double as needed, and are aligned, so a plot does not shimmer as it is refreshed.
type thinner struct {
	samples []Sample // oldest first
	stretch time.Duration
	added   int
}

func (t *thinner) add(s Sample) {
	if len(t.samples) == 2*maxSamples {
		t.thin()
	}
	t.samples = append(t.samples, s)
	t.added++
}

// finish returns at most maxSamples, and the latest, which is always among them.
func (t *thinner) finish() []Sample {
	if t.added <= maxSamples {
		return append([]Sample{}, t.samples...)
	}
	latest := t.samples[len(t.samples)-1]
	t.thin()
	return slices.Compact(append(t.samples, latest))
}

func (t *thinner) thin() {
	t.stretch = max(t.stretch, time.Millisecond)
	for t.keepExtremes(); len(t.samples) > maxSamples; t.keepExtremes() {
		t.stretch *= 2
	}
}

func (t *thinner) keepExtremes() {
	byValue := func(a, b Sample) int { return cmp.Compare(a.Value, b.Value) }
	kept := t.samples[:0]
	for rest := t.samples; len(rest) > 0; {
		end, n := rest[0].Time.Truncate(t.stretch).Add(t.stretch), 1
		for n < len(rest) && rest[n].Time.Before(end) {
			n++
		}
		first, second := slices.MinFunc(rest[:n], byValue), slices.MaxFunc(rest[:n], byValue)
		if second.Time.Before(first.Time) {
			first, second = second, first
		}
		kept, rest = append(kept, first), rest[n:]
		if second != first {
			kept = append(kept, second)
		}
	}
	t.samples = kept
}
