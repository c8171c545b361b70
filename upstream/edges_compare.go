package upstream

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"weir/stream"
)

// A server is a receiver that can be asked what it has. Asking changes nothing.
type server interface {
	// stored returns, for each point, those at its time in its series, whatever their part.
	stored(ctx context.Context, wanted []point) ([][]point, error)
}

// point is a line of line protocol, under the names that the server knows.
type point struct {
	measurement string
	tags        map[string]string // but for partTag
	part        string
	time        int64
	fields      map[string]stream.Value
}

func (p *point) addTag(name, value string) {
	switch {
	case name == partTag:
		p.part = value
	case value != "":
		p.tags[name] = value
	}
}

func newPoint(measurement string, at int64) point {
	return point{measurement: measurement, tags: map[string]string{}, time: at, fields: map[string]stream.Value{}}
}

// parsePoint reads a line that an encoder has written, and so expects no error.
func parsePoint(line []byte) point {
	d := lineprotocol.NewDecoderWithBytes(line)
	d.Next()
	measurement, _ := d.Measurement()
	p := newPoint(string(measurement), 0)
	for name, value, _ := d.NextTag(); name != nil; name, value, _ = d.NextTag() {
		p.addTag(string(name), string(value))
	}
	for name, value, _ := d.NextField(); name != nil; name, value, _ = d.NextField() {
		p.fields[string(name)] = valueOf(value.Interface())
	}
	at, _ := d.Time(lineprotocol.Nanosecond, time.Time{})
	p.time = at.UnixNano()
	return p
}

// valueOf takes a value as line protocol's decoder, or JSON's, gives it.
func valueOf(decoded any) stream.Value {
	switch v := decoded.(type) {
	case float64:
		return stream.Float(v)
	case int64:
		return stream.Float(float64(v))
	case bool:
		return stream.Boolean(v)
	}
	return stream.Text(fmt.Sprint(decoded))
}

// agree allows for the digits that VictoriaMetrics drops, and for sums taken in another order.
func agree(a, b stream.Value) bool {
	if !a.IsNumber() || !b.IsNumber() {
		return a.String() == b.String()
	}
	return math.Abs(a.Float()-b.Float()) <= 1e-9*math.Abs(a.Float())
}

// repeats reports whether writing p would change none of the other's values.
func (p *point) repeats(other *point) bool {
	for name, value := range p.fields {
		if theirs, shared := other.fields[name]; shared && !agree(value, theirs) {
			return false
		}
	}
	return p.part == other.part
}

// objections gives, for each of some points, why it must not be sent, or nothing.
func (g *EdgeGuard) objections(some []revisions) []string {
	if g.server == nil {
		return slices.Repeat([]string{"this kind of upstream cannot be asked what it has"}, len(some))
	}
	var asked []int
	var wanted []point
	lines := make([][]point, len(some))
	for i, results := range some {
		if lines[i] = g.linesOf(results); len(lines[i]) > 0 {
			asked, wanted = append(asked, i), append(wanted, lines[i][0])
		}
	}
	ctx, cancel := context.WithTimeout(g.ctx, g.sender.timeout)
	defer cancel()
	stored, err := g.server.stored(ctx, wanted)
	why := make([]string, len(some))
	for k, i := range asked {
		switch {
		case err != nil:
			why[i] = "the upstream does not say what it has: " + g.sender.describe(err)
		case g.parts:
			why[i] = objectionToParts(lines[i], stored[k])
		case len(stored[k]) > 0:
			why[i] = g.objection(some[i].last().Pipeline, &lines[i][len(lines[i])-1], &stored[k][0])
		}
	}
	return why
}

// linesOf leaves out what cannot be encoded, which the sender will report.
func (g *EdgeGuard) linesOf(results revisions) (lines []point) {
	for _, r := range results {
		if line, err := g.sender.to.encode(nil, r); err == nil && len(line) > 0 {
			lines = append(lines, parsePoint(line))
		}
	}
	return lines
}

func (g *EdgeGuard) objection(pipeline string, ours, theirs *point) string {
	isComparable := false
	for _, name := range slices.Sorted(maps.Keys(ours.fields)) {
		mine := ours.fields[name]
		stored, shared := theirs.fields[name]
		if !shared || !g.recording.Grows(pipeline, name) {
			continue
		}
		if stored.Float() > mine.Float() && !agree(stored, mine) {
			return fmt.Sprintf("it has %s=%v, and the upstream's point has %v", name, mine, stored)
		}
		isComparable = true
	}
	if isComparable || ours.repeats(theirs) {
		return ""
	}
	return "the upstream has a point with other values, and no count tells which has more readings"
}

// objectionToParts allows only a repeat. A part is some of a window's readings, so none can stand in for another.
func objectionToParts(ours, stored []point) string {
	for i := range stored {
		if !slices.ContainsFunc(ours, func(p point) bool { return p.repeats(&stored[i]) }) {
			return "the upstream has other values for it, and cannot replace them"
		}
	}
	return ""
}
