package status

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"weir/stream"
)

// A HistoryQuery asks for the results of one device's key.
type HistoryQuery struct {
	Pipeline string
	ID       []byte
	From     stream.Time
}

// An Episode is a stretch of time that a plot marks, such as a raised alarm.
type Episode struct {
	Name     string    `json:"name"`
	Severity string    `json:"severity"`
	From     time.Time `json:"from"`
	To       time.Time `json:"to,omitzero"` // zero while it lasts
}

// Plot is one field of a device's results, over the last hour, day or week.
type Plot struct {
	Span     string    `json:"span"`
	Field    string    `json:"field"` // the one asked for, if the results have it
	Fields   []string  `json:"fields"`
	To       time.Time `json:"to"`
	Points   []Sample  `json:"points"` // oldest first
	Episodes []Episode `json:"episodes"`

	Results    int       `json:"results"`              // that the points stand for
	Thinned    Seconds   `json:"thinned_seconds"`      // each stretch this long keeps its least and greatest; 0 if all are kept
	EndsEarly  bool      `json:"ends_early"`           // the last span had no result, so this is the span up to the last that there is
	FirstAhead time.Time `json:"first_ahead,omitzero"` // of the results that are left out for being ahead of the device's clock
	RecentOnly bool      `json:"recent_only"`          // there is no history
	Gathered   bool      `json:"gathered"`             // other devices may share the key
}

var plotSpans = map[string]time.Duration{"hour": time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour}

const (
	maxPlotFields = 500
	// furthestZone is how far ahead a device's clock may be, and its plot still end at its own time.
	furthestZone = 26 * time.Hour
	// longestLookBack is how far back a device's last result is sought.
	longestLookBack = 10 * 365 * 24 * time.Hour
)

// resultsFrom visits a device's results from some time on, oldest first, until visit returns false.
type resultsFrom func(from stream.Time, visit func(*stream.Result) bool) error

// plotDevice draws on history, or else on the recent results. A device that is not known has an empty plot.
func plotDevice(ctx context.Context, source Source, pipeline string, id []byte, span, field string) (*Plot, error) {
	snapshot, err := source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	d, err := source.Device(ctx, pipeline, id)
	if err != nil || d == nil {
		return emptyPlot(span), err
	}
	now, newest := instant(snapshot.Time), instant(snapshot.Time)
	if !d.Watermark.IsZero() {
		newest = instant(d.Watermark).Add(time.Duration(d.OutOfOrderness * 1e9))
	}
	p := plotter{span: span, now: now, newest: newest, results: func(from stream.Time, visit func(*stream.Result) bool) error {
		return source.History(ctx, HistoryQuery{pipeline, id, from}, visit)
	}}
	plot, err := p.plot(field)
	if err == nil && len(plot.Points) == 0 && len(d.Recent) > 0 {
		p.results = d.recentResults
		plot, err = p.plot(field)
		plot.RecentOnly = true
	}
	plot.Gathered = d.Gathered
	for _, e := range d.Episodes {
		if !e.From.After(plot.To) && (e.To.IsZero() || plot.To.Sub(e.To) < plotSpans[span]) {
			plot.Episodes = append(plot.Episodes, e)
		}
	}
	return plot, err
}

func instant(t time.Time) stream.Time { return stream.Time(t.UnixNano()) }

func emptyPlot(span string) *Plot {
	return &Plot{Span: span, Fields: []string{}, Points: []Sample{}, Episodes: []Episode{}}
}

type plotter struct {
	results     resultsFrom
	span        string
	now, newest stream.Time // by the gateway's clock, and by the device's when it was last heard
}

// plot ends at the present. If nothing is there to see, it ends at the device's last result.
func (p *plotter) plot(field string) (*Plot, error) {
	end := p.now
	if p.newest > p.now && p.newest.Sub(p.now) <= furthestZone {
		end = p.newest
	}
	plot, err := p.plotUpTo(end, field)
	if err != nil || len(plot.Points) > 0 {
		return plot, err
	}
	last, found, err := p.findLast()
	if err != nil || !found {
		return plot, err
	}
	plot, err = p.plotUpTo(last, field)
	plot.EndsEarly = true
	return plot, err
}

// findLast looks further and further back, so that it reads little of a long history.
func (p *plotter) findLast() (last stream.Time, found bool, err error) {
	for back := time.Minute; back < longestLookBack && !found && err == nil; back *= 8 {
		err = p.results(p.newest.Add(-back), func(r *stream.Result) bool {
			if r.Start <= p.newest {
				last, found = r.Point, true
			}
			return r.Start <= p.newest
		})
	}
	return last, found, err
}

func (p *plotter) plotUpTo(end stream.Time, field string) (*Plot, error) {
	plot, names := emptyPlot(p.span), map[string]bool{}
	var kept thinner
	plot.Field = field
	err := p.results(end.Add(-plotSpans[p.span]), func(r *stream.Result) bool {
		if r.Start > end.Add(time.Duration(skewLimit)*time.Second) {
			plot.FirstAhead = r.Point.UTC()
			return false
		}
		if plot.Field == "" {
			plot.Field = usualField(r.Fields)
		}
		for _, f := range r.Fields {
			if !canPlot(f) {
				continue
			}
			if !names[f.Name] && (len(names) < maxPlotFields || f.Name == plot.Field) {
				names[f.Name], plot.Fields = true, append(plot.Fields, f.Name)
			}
			if f.Name == plot.Field {
				kept.add(Sample{Time: r.Point.UTC(), Value: f.Value.Float(), Pane: r.Pane.String()})
			}
		}
		return true
	})
	if err == nil && len(names) > 0 && !names[plot.Field] {
		return p.plotUpTo(end, "")
	}
	slices.Sort(plot.Fields)
	plot.Points, plot.Results, plot.Thinned, plot.To = kept.finish(), kept.added, In(kept.stretch), end.UTC()
	if n := len(plot.Points); n > 0 && plot.Points[n-1].Time.After(plot.To) { // an open window may be stamped with its end
		plot.To = plot.Points[n-1].Time
	}
	return plot, err
}

func canPlot(f stream.Field) bool {
	return f.Value.IsNumber() && math.Abs(f.Value.Float()) <= math.MaxFloat64
}

// usualField is the one that a person most likely wants: a mean, or else anything but a count.
func usualField(fields []stream.Field) (best string) {
	rank := func(name string) int {
		switch {
		case strings.HasSuffix(name, "mean"):
			return 0
		case strings.HasSuffix(name, "count"):
			return 2
		}
		return 1
	}
	for _, f := range fields {
		if canPlot(f) && (best == "" || cmp.Or(rank(f.Name)-rank(best), strings.Compare(f.Name, best)) < 0) {
			best = f.Name
		}
	}
	return best
}

// recentResults is a resultsFrom.
func (d *DeviceDetail) recentResults(from stream.Time, visit func(*stream.Result) bool) error {
	for _, point := range d.Recent {
		r := stream.Result{Start: instant(point.Time), Point: instant(point.Time)}
		for pane := range stream.Panes {
			if pane.String() == point.Pane {
				r.Pane = pane
			}
		}
		for name, value := range point.Fields {
			r.Fields = append(r.Fields, stream.Field{Name: name, Value: stream.Float(value)})
		}
		if r.Point >= from && !visit(&r) {
			break
		}
	}
	return nil
}
