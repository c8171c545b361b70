package migrate

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/configs"
	"weir/history"
	"weir/pipeline"
	"weir/points"
	"weir/points/timestamps"
	"weir/state"
	"weir/state/wire"
	"weir/stream"
	"weir/windows"
)

// target is one pipeline's place in format 2. In format 1 each had one operator.
type target struct {
	old         *progress
	spec        *pipeline.PipelineSpec
	window      *windows.Spec // nil if it forwards
	ttl         time.Duration
	measurement string

	keysAreDevices         bool
	devices, keys          *state.Space
	deviceCount            int64
	oldTrigger, newTrigger uint32
	series, era            uint32

	history history.Log       // empty but on a hub: it knows only that windows closed before it began
	written points.Ledger     // the points of all its keys
	hubKeys map[string]string // the fields of each key, by what follows the end in the names of its closed windows
}

func newTarget(old *progress, config *configs.Pipeline, spec *pipeline.PipelineSpec, ttl time.Duration, table *state.Table) *target {
	space := func(of string) *state.Space { return table.Space(digest(fmt.Sprint(of, old.keysID)), raw{}) }
	t := &target{
		old: old, spec: spec, measurement: config.Output.Measurement, ttl: cmp.Or(ttl, math.MaxInt64), keysAreDevices: spec.KeysAreDevices(spec.Operators[0]),
		devices: space("devices"), keys: space("keys"), hubKeys: map[string]string{},
	}
	t.window, _ = spec.Operators[0].(*windows.Spec)
	if config.Trigger != nil {
		text, _ := json.Marshal(config.Trigger) // it came from JSON
		t.oldTrigger, t.newTrigger = digest(string(text)), windows.TriggerID(t.window.Trigger)
	}
	return t
}

func digest(text string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(text))
	return h.Sum32()
}

func graphRecord(old *core, store *history.Store, targets []*target) []byte {
	var c wire.Codec
	c.Int(new(int64(pipeline.RecordVersion)))
	c.Int(&old.generation)
	wire.Small(&c, &old.era)
	c.Int(&old.floor)
	wire.Map(&c, &old.forgotten, func(l *points.Ledger) { l.Code(&c) })
	foreign := map[string]*points.Ledger{} // every point so far, as history has none of them
	for measurement, l := range old.forgotten {
		foreign[measurement] = new(*l)
	}
	for _, t := range targets {
		wire.Entry(&foreign, t.measurement).Absorb(&t.written, time.Hour)
	}
	wire.Map(&c, &foreign, func(l *points.Ledger) { l.Code(&c) })
	for _, t := range wire.List(&c, &targets) {
		(&points.Series{Measurement: t.measurement, Tags: t.spec.Tags}).Code(&c)
	}
	c.Int(&old.sequence)
	store.Code(&c)
	for i := range wire.List(&c, &old.dropped) {
		wire.Small(&c, &old.dropped[i])
	}
	for _, t := range wire.List(&c, &targets) {
		c.View(t.spec.Name)
		c.View(t.spec.Fingerprint())
		wire.Small(&c, &t.devices.ID)
		c.Int(&t.deviceCount)
		t.old.clock.Code(&c)
		t.old.inbox.Code(&c)
		new(history.Log).Code(&c)
		c.Len(1)
		c.View(t.spec.FingerprintOf(t.spec.Operators[0]))
		wire.Small(&c, &t.keys.ID)
		c.Flags(&t.keysAreDevices)
		c.Int(&t.old.keys)
		c.Int(&t.old.open)
		t.history.Code(&c)
	}
	c.Len(0)          // no edit has vacated a series,
	c.Int(new(int64)) // given one a tenant,
	c.Len(0)          // or left a pipeline anything
	c.Int(new(int64)) // the agent measures the keys on disk
	return c.Bytes()
}

// convertKey writes a key, and each of its devices apart from it.
func (t *target) convertKey(name string, record []byte) {
	home := t.keys
	if t.keysAreDevices {
		home = t.devices
	}
	var k key
	if !read(record, k.code) {
		put(home, name, nil, stream.Due{Event: stream.EndOfTime}) // the engine finds it damaged at once, and acts on that
		return
	}
	t.noteClosed(name, &k)
	for i := range k.devices {
		d := &k.devices[i]
		if !d.named {
			d.name = name
		}
		d.convertSeries(stream.SplitLabels(nil, k.fields))
		if t.spec.KeyBy == nil {
			d.Key = name + d.member
		}
	}
	due := stream.Due{Running: k.due.Running, Event: stream.EndOfTime}
	if t.spec.Watermark.Shared {
		due.Event = max(k.due.Event, k.mark+1)
	}
	if t.keysAreDevices {
		put(home, name, t.record(k.heard, due, &k.devices[0], &k), due)
		t.deviceCount++
		return
	}
	put(home, name, t.record(k.heard, due, nil, &k), due)
	for i := range k.devices {
		t.putDevice(&k.devices[i])
	}
}

func (t *target) putDevice(d *device) {
	due := stream.Due{Running: d.heard.Add(t.ttl), Event: stream.EndOfTime}
	if len(d.series) > 0 { // it wakes at once, and sets the timers that its key used to keep
		due.Running = d.heard
	}
	put(t.devices, d.name, t.record(d.heard, due, d, nil), due)
	t.deviceCount++
}

// record is as pipeline's, of a device or a key or both.
func (t *target) record(heard stream.Running, due stream.Due, d *device, k *key) []byte {
	var c wire.Codec
	c.Int(new(int64(pipeline.RecordVersion)))
	c.Flags(new(d != nil), new(true), new(true))
	c.Running(&heard)
	c.Running(&due.Running)
	c.Time(&due.Event)
	if d != nil {
		d.Code(&c)
	}
	if k == nil {
		c.Len(0)
		return c.Bytes()
	}
	var part wire.Codec
	if t.window == nil {
		k.ledger.Code(&part)
		timestamps.NewUsed(k.ledger.Latest(), 0).Code(&part)
	} else {
		t.writeKey(&part, k)
	}
	c.Len(1)
	wire.Small(&c, &t.keys.ID)
	c.Blob(part.Bytes())
	return c.Bytes()
}

// noteClosed records what a key may have written.
func (t *target) noteClosed(name string, k *key) {
	t.written.Absorb(&k.ledger, time.Hour)
	if k.mark > -stream.Forever { // a window that failed having is in no ledger
		t.history.Lose(k.mark.Add(-400*24*time.Hour), k.mark)
	}
	if t.window != nil && t.window.OnHub && k.era == t.era {
		t.hubKeys[fmt.Sprintf("%d %d %s", k.born, k.era, name)] = k.fields
	}
}

// convertClosedWindow moves a window that a hub kept to history. Its name is its end, its key's birth and era, and its key.
func (t *target) convertClosedWindow(name string, record []byte) {
	_, owner, _ := strings.Cut(name, " ")
	fields, known := t.hubKeys[owner]
	var p pane
	if !known || !read(record, p.code) {
		return
	}
	hash := xxhash.Sum64String(fields)
	var c wire.Codec
	c.Write(binary.LittleEndian.AppendUint64(nil, hash))
	t.writePane(&c, &p)
	t.history.Put(strings.SplitN(owner, " ", 3)[2], p.end, c.Bytes())
	t.history.Share(hash, fields)
}
