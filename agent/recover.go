package agent

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"weir/configs"
	"weir/migrate"
	"weir/pipeline"
	"weir/quarantine"
	"weir/source"
	"weir/stream"
)

// Open recovers the state, moves it to cfg, and starts the source.
func Open(cfg *configs.Config, parts Parts) (*Agent, error) {
	a, stored, err := recoverAgent(cfg, parts)
	if err != nil {
		return nil, err
	}
	if err := a.adopt(settingsOf(cfg, a.settings.Identity, a.settings.Origin), !stored); err != nil {
		return nil, err
	}
	if err := a.finishRestore(); err != nil {
		return nil, err
	}
	a.graph.Hooks.Refused = func(r pipeline.Refusal) {
		a.Log.Warn("refused a message", "topic", r.Topic, "pipeline", r.Pipeline, "reason", r.Reason)
	}
	a.sendRequests()
	a.source.Subscribe(Filters(cfg))
	// The broker keeps nothing for weir until it subscribes, which waits for a commit, and so for these settings.
	a.source.Start()
	a.urgent = true
	return a, nil
}

// recoverAgent restores the last checkpoint and steps the journal again, under the settings
// that were in force then. It also reports whether any settings were stored.
func recoverAgent(cfg *configs.Config, parts Parts) (a *Agent, stored bool, err error) {
	a = &Agent{Parts: parts, config: cfg, guard: quarantine.Open(parts.Store.Files(), parts.Log)}
	a.deliver = a.take
	if parts.WatchHeap != nil {
		parts.WatchHeap(a.guard.SeeHeap)
	}
	r := recovery{Agent: a}
	if err := r.restoreCheckpoint(); err != nil {
		return nil, false, fmt.Errorf("read the last checkpoint: %w", err)
	}
	if err := a.Store.Replay(r.replayWatched); err != nil {
		return nil, false, fmt.Errorf("read the journal: %w", err)
	}
	if r.gaps || r.misnumbers() || a.Store.CheckpointDamaged() {
		a.distrust() // again: previews that were delivered are not at the points that the replay gave them
	}
	if a.source, err = a.NewSource(cfg, a.settings.Identity); err != nil {
		return nil, false, err
	}
	for _, progress := range r.progress {
		if err := a.source.Restore(progress); err != nil {
			return nil, false, err
		}
	}
	a.damageSeen = a.losses()
	a.offset = a.graph.Now().Running.Duration() - a.Clock.Uptime()
	a.opened = a.running()
	a.checkpoints.ended = a.opened
	a.graph.ResetCounts() // what recovery stepped was received by an earlier process
	r.refuseSkipped()
	return a, r.stored, a.graph.Err()
}

type recovery struct {
	*Agent
	stored   bool
	gaps     bool     // journal records are missing
	progress [][]byte // kept until the source can be made, which needs the stored identity
	stepped  uint64   // messages
	skipped  []skippedMessage
}

func (r *recovery) restoreCheckpoint() (err error) {
	read := func(key string, use func([]byte) error) {
		var unusable error
		if err == nil {
			err = errors.Join(r.Store.Get([]byte(key), func(value []byte) { unusable = use(value) }), unusable)
		}
	}
	s := settingsOf(r.config, r.Identity, strconv.FormatUint(r.Random(), 36))
	read(settingsKey, func(text []byte) error {
		s, r.stored = settings{}, true
		return json.Unmarshal(text, &s)
	})
	if err == nil {
		err = r.loadTables(&s)
	}
	if err != nil {
		return err
	}
	spec, err := s.graph()
	if err != nil {
		return err
	}
	if err := migrate.Run(r.Store, &s.Job); err != nil {
		return fmt.Errorf("upgrade the state: %w", err)
	}
	if r.graph, err = pipeline.Open(spec, r.Store, r.emit); err != nil {
		return err
	}
	r.settings, r.graph.Hooks = s, r.Hooks
	r.guard.SetSwelling(s.swelling())
	r.listener.waits = s.AlarmWaits()
	r.Store.Outbox().SetUpstreams(s.Upstreams)
	read(clockKey, func(value []byte) error {
		now, err := decodeNow(value)
		r.graph.SetNow(now)
		return err
	})
	read(progressPrefix+sourceKind(r.config), r.keepProgress)
	if r.Store.CheckpointDamaged() {
		r.distrust()
	}
	return err
}

func (r *recovery) keepProgress(progress []byte) error {
	r.progress = append(r.progress, append([]byte(nil), progress...))
	return nil
}

func (r *recovery) replayWatched(record []byte) (err error) {
	r.guard.Watch(func() { err = r.replay(record) })
	return err
}

// replay steps one record again. A nil one stands for records that were damaged.
func (r *recovery) replay(record []byte) error {
	if record == nil {
		r.gaps = true
		r.distrust()
		return nil
	}
	r.checkpoints.bytes += len(record)
	m := new(source.Message)
	return eachEntry(record, func(tag byte, first, second []byte) error {
		switch {
		case tag == messageEntry:
			*m = journaled(r.config, first, second)
			r.stepAgain(m)
			r.checkpoints.messages++
		case tag == timeEntry:
			now, err := decodeNow(first)
			if err != nil {
				return err
			}
			r.graph.Advance(now)
		case tag == progressEntry:
			if string(first) == sourceKind(r.config) {
				return r.keepProgress(second)
			}
		case tag == outboxEntry:
			return r.Store.Outbox().RestoreProgress(first)
		case tag == settingsEntry:
			var s settings
			if err := json.Unmarshal(first, &s); err != nil {
				return err
			}
			if err := r.loadTables(&s); err != nil {
				return err
			}
			r.stored = true
			return r.apply(s)
		case tag == listeningEntry && len(first) == 8:
			r.graph.SetListening(len(second) > 0, stream.Running(binary.LittleEndian.Uint64(first)))
		case tag == keyBytesEntry && len(first) == 8:
			r.graph.SetKeyBytes(int64(binary.LittleEndian.Uint64(first)))
		case tag == distrustEntry && len(first) == 8:
			r.graph.Distrust(binary.LittleEndian.Uint64(first))
		default:
			return errRecord
		}
		return nil
	})
}
