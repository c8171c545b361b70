// Package pipeline is weir's core: readings and time go in, results come out.
//
// It does no I/O, reads no clock and starts no goroutine. The same state and inputs give the
// same results in the same order, whether or not a save and restore, or an eviction from
// memory, came between. A Core is for one goroutine, and emit must not call it.
package pipeline

import (
	"errors"
	"fmt"
	"time"

	"weir/configs"
	"weir/state"
	"weir/stream"
)

// Now is the time of a step.
type Now struct {
	Running time.Duration // never goes back; stands still while weir is down
	Wall    int64         // for statistics only
}

// Settings is what a Core runs.
type Settings struct {
	Pipelines   []configs.Pipeline
	Needs       []configs.Needs // by pipeline; may be short
	Limits      configs.Limits
	StateTTL    time.Duration  // 0: keys never expire
	MemoryLimit int64          // for resident keys; 0 none
	Origin      string         // unique to this state
	Tags        []stream.Label // sent with accumulators, so that a hub can key by them
}

// Refusals past a limit wrap these.
var (
	ErrTooManyKeys   = errors.New("too many keys")
	ErrTooManyFields = errors.New("too many fields")
)

// wakesPerStep bounds the keys that one pipeline wakes in one call, so that readings and checkpoints can come
// between when a million fall due together.
const wakesPerStep = 1024

// Core holds every pipeline's keys and windows.
type Core struct {
	settings  Settings
	pipelines []*pipeline
	table     *state.Table
	emit      func(*stream.Result)
	now, wall int64
	damaged   int

	shared                // saved in the core's own record
	savedRecord, inFlight []byte
}

// Open starts from the last checkpoint, for which s was in force. A nil Reader means no state and no eviction.
func Open(s Settings, stored state.Reader, emit func(*stream.Result)) (*Core, error) {
	c := &Core{emit: emit}
	c.table = state.NewTable(stored, s.MemoryLimit, c.noteDamage)
	progresses, err := c.restore(stored)
	if err != nil {
		return nil, err
	}
	if c.pipelines, err = c.compile(s); err != nil {
		return nil, err
	}
	c.settings = s
	c.resume(progresses)
	return c, c.Err()
}

// Advance sets the time for the Adds that follow, and fires what is due.
// If very many keys are due it leaves some, and NextDue says so.
func (c *Core) Advance(now Now) {
	c.now, c.wall = max(c.now, int64(now.Running)), now.Wall
	for _, p := range c.pipelines {
		if p.nextDue() <= c.now {
			p.advance()
		}
	}
}

// NextDue is the running time at which Advance next has work. It may be early, never late.
func (c *Core) NextDue() (time.Duration, bool) {
	next := int64(state.Never)
	for _, p := range c.pipelines {
		next = min(next, p.nextDue())
	}
	return time.Duration(max(next, c.now)), next != state.Never && c.Err() == nil
}

// Add counts a refined reading. An error is a refusal past a limit, and then nothing has changed.
func (c *Core) Add(pipeline int, r *stream.Reading) error {
	p := c.pipelines[pipeline]
	return p.finishStep(p.add(r))
}

// Merge counts a Result.Accumulators from another weir, once however often it comes.
// topic is the labels of the message's topic, which the pipeline's key may name.
func (c *Core) Merge(pipeline int, message []byte, topic ...stream.Label) error {
	p := c.pipelines[pipeline]
	if !p.merges {
		return fmt.Errorf("pipeline %q takes readings; give it format: accumulators", p.Name)
	}
	return p.finishStep(p.merge(message, topic))
}

// Finish ends a recording: it closes every time window, previews the others, and forgets all keys.
func (c *Core) Finish() {
	for _, p := range c.pipelines {
		p.retire(true)
		p.start()
	}
}

// Reconfigure changes the settings. A pipeline whose key and window are unchanged keeps its open
// windows; the others emit theirs first. After an error the old settings are still in force.
func (c *Core) Reconfigure(s Settings) error {
	next, err := c.compile(s)
	if err != nil {
		return err
	}
	heirs := map[string]*pipeline{}
	for _, p := range next {
		heirs[p.Name] = p
	}
	for _, old := range c.pipelines {
		if heir := heirs[old.Name]; heir == nil || heir.shape != old.shape {
			old.retire(false)
		}
	}
	for _, old := range c.pipelines {
		if heir := heirs[old.Name]; heir != nil {
			heir.inherit(old)
		}
	}
	for _, p := range next {
		if p.keys == nil {
			p.start()
		}
	}
	c.settings, c.pipelines = s, next
	c.table.SetLimit(s.MemoryLimit)
	return c.Err()
}

// Distrust says that state was lost: from here on no result lands on a point that might have been written.
func (c *Core) Distrust(salt uint64) {
	const lowest, choices = 100_000, 800_000 // above any n in ordinary use, and still within the millisecond
	c.era = digest(fmt.Sprint(c.era, salt))
	c.floor = lowest + int64(c.era%choices)
}

func (c *Core) noteDamage(record []byte) {
	c.damaged++
	c.Distrust(uint64(digest(string(record))) + uint64(c.now))
}

// Pressed reports that changed keys fill the memory limit, or would make Save slow: checkpoint soon.
func (c *Core) Pressed() bool { return c.table.Pressed() }

// Err is the first failure to read the store. The Core must then be abandoned, unsaved.
func (c *Core) Err() error { return c.table.Err() }

// Damaged counts the records that would not decode. Each was dropped, with a Distrust.
func (c *Core) Damaged() int { return c.damaged }

// Resident estimates the bytes of memory that keys hold.
func (c *Core) Resident() int64 { return c.table.Resident() }
