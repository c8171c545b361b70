package windows

import (
	"weir/operator"
	"weir/stream"
	"weir/watermark"
)

// markSource says where a key's watermark comes from. An operator has one, chosen by its key and its watermark's scope.
type markSource interface {
	// after returns the mark that the key is to have once an element is counted.
	// If back is set, the key's mark may go back to it, and that takes effect at once.
	after(k *Key, from *operator.Origin, now stream.Running) (mark stream.Time, back bool)
	// idle returns the key's mark when running time alone has passed, and when that may next move it.
	idle(k *Key, now stream.Running) stream.Time
	nextIdle(k *Key) stream.Running
}

// oneClock is the source for a key that has one device, or that follows the pipeline's shared watermark.
type oneClock struct{}

func (oneClock) after(_ *Key, from *operator.Origin, _ stream.Running) (stream.Time, bool) {
	return from.Mark, from.Step == watermark.Back
}

func (oneClock) idle(k *Key, _ stream.Running) stream.Time { return k.mark }
func (oneClock) nextIdle(*Key) stream.Running              { return stream.Never }

// slowestDevice is the source for a key that gathers devices, each with its own watermark.
type slowestDevice struct {
	rules watermark.GroupRules
	// skipped reports that the key's mark has passed the windows at this one without emitting any.
	skipped func(k *Key, mark stream.Time) bool
}

func (s *slowestDevice) after(k *Key, from *operator.Origin, now stream.Running) (stream.Time, bool) {
	if k.group == nil {
		k.group = watermark.NewGroup()
	}
	k.group.Observe(from.Device, from.Timing, now, &s.rules)
	if !k.gathers() || from.Mark == -stream.Forever {
		return oneClock{}.after(k, from, now)
	}
	mark := s.idle(k, now)
	// If a fast clock was heard first and its mark were to stay, every other device would be late.
	return mark, k.mark.Sub(mark) > watermark.Leap || s.skipped(k, mark)
}

func (s *slowestDevice) idle(k *Key, now stream.Running) stream.Time {
	if !k.gathers() {
		return k.mark
	}
	paused := k.group.Paused()
	mark := k.group.Mark(k.mark, now, &s.rules)
	if k.group.Paused() != paused { // so other panes are kept
		k.settled = false
	}
	k.due.Running = min(k.due.Running, s.nextIdle(k))
	return mark
}

func (s *slowestDevice) nextIdle(k *Key) stream.Running {
	if !k.gathers() {
		return stream.Never
	}
	return k.group.NextIdle(&s.rules)
}
