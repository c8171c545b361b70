// Package forward is the operator that sends each reading on as it is.
package forward

import (
	"unsafe"

	"weir/aggregates"
	"weir/operator"
	"weir/points"
	"weir/points/timestamps"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

// Spec implements operator.Spec.
type Spec struct {
	Selection   *aggregates.Selection
	Measurement string
	Upstreams   []string // nil: all
}

// Fingerprint implements operator.Spec.
func (Spec) Fingerprint() string { return "forward" }

// Scope implements operator.Spec.
func (Spec) Scope() operator.Scope { return operator.PerKey }

// Build implements operator.Spec.
func (s Spec) Build(env operator.Env) operator.Operator {
	placer := env.Points.Placer(points.Series{Measurement: s.Measurement, Tags: env.Tags}, watermark.Leap)
	return &forwarder{placer, Writer{
		Selection: s.Selection, Upstreams: s.Upstreams, Labels: env.KeyLabels, Pane: stream.Final, Out: env.Out,
		Book: timestamps.Book{Placer: placer, History: env.History, Disorder: env.Watermark.OutOfOrderness, Rough: env.OfFormat1},
	}}
}

type forwarder struct {
	placer *points.Placer
	writer Writer
}

// key remembers only which timestamps it has used.
type key struct {
	name   string
	ledger points.Ledger
	used   timestamps.Used
}

func (k *key) Due() stream.Due { return stream.NotDue() }
func (k *key) Size() int       { return int(unsafe.Sizeof(*k)) + k.used.Size() }

// Pack also reads.
func (k *key) Pack(c *wire.Codec) {
	k.ledger.Code(c)
	k.used.Code(c)
}

func (f *forwarder) NewKey(name string, now operator.Now) operator.Key {
	return &key{name, f.placer.NewLedger(), *timestamps.NewUsed(-stream.Forever, now.Running)}
}

func (f *forwarder) Unpack(name string, c *wire.Codec) operator.Key {
	k := &key{name: name}
	k.Pack(c)
	return k
}

func (f *forwarder) Recycle(operator.Key)                      {}
func (f *forwarder) Admit(operator.Key, *stream.Reading) error { return nil }
func (f *forwarder) OnTimer(operator.Key, operator.Now)        {}

func (f *forwarder) OnReading(state operator.Key, e *operator.Element, _ operator.Now) operator.Outcome {
	k := state.(*key)
	f.writer.Write(e.Reading, k.name, timestamps.Owner{Name: k.name, Used: &k.used, Ledger: &k.ledger})
	return operator.Counted
}

func (f *forwarder) Retire(k operator.Key, _ operator.Cause, _ operator.Now) bool {
	f.placer.Forget(&k.(*key).ledger)
	return false
}

// Close implements operator.Closer.
func (f *forwarder) Close() { f.placer.Retire() }
