package sim

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
)

// database stores points as InfluxDB does: fields merge, and the last write wins.
type database struct {
	random *rand.Rand
	down   bool
	flaky  bool // replies get lost after the write has landed
	points map[point]map[string]float64
	err    error // a line that a server would refuse
}

type point struct {
	measurement, device string
	time                int64
	context             struct{ hall, shift, order string }
}

func (d *database) Write(_ context.Context, batch []byte) error {
	if d.down {
		return errors.New("connection refused")
	}
	for lines := lineprotocol.NewDecoderWithBytes(batch); lines.Next(); {
		if err := d.store(lines); err != nil {
			d.err = fmt.Errorf("%w in %q", err, batch)
		}
	}
	if d.flaky && d.random.IntN(8) == 0 {
		return errors.New("timeout")
	}
	return nil
}

func (d *database) store(line *lineprotocol.Decoder) error {
	measurement, err := line.Measurement()
	p := point{measurement: string(measurement)}
	for err == nil {
		var name, value []byte
		if name, value, err = line.NextTag(); name == nil {
			break
		}
		switch string(name) {
		case "device":
			p.device = string(value)
		case "hall":
			p.context.hall = string(value)
		case "shift":
			p.context.shift = string(value)
		case "order":
			p.context.order = string(value)
		}
	}
	fields := map[string]float64{}
	for err == nil {
		var name []byte
		var value lineprotocol.Value
		if name, value, err = line.NextField(); name == nil {
			break
		}
		switch value.Kind() {
		case lineprotocol.Int:
			fields[string(name)] = float64(value.IntV())
		case lineprotocol.Float:
			fields[string(name)] = value.FloatV()
		}
	}
	if err != nil {
		return err
	}
	stamp, err := line.TimeBytes()
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(string(stamp), &p.time); err != nil {
		return err
	}
	for name, value := range d.points[p] {
		if _, written := fields[name]; !written {
			fields[name] = value
		}
	}
	d.points[p] = fields
	return nil
}
