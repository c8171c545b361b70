package alarms

import (
	"unsafe"

	"weir/operator"
	"weir/state/wire"
	"weir/stream"
)

// subject is one device, or one key, under one alarm. It implements operator.Key.
type subject struct {
	judge    *judge
	backlog  *backlog
	previews []preview
	clock    clock
	// latest is the verdict of the newest sample.
	latest verdict
	// unbroken is since when live samples have come too often for an episode to fit between two of them.
	unbroken stream.Time
	live     timeline
	standing
}

// Due implements operator.Key. While all is well, nothing is.
func (k *subject) Due() stream.Due {
	j, next := k.judge, never
	if due := k.live.due(j.rule); due != stream.EndOfTime {
		next = k.clock.when(due + 1).Add(j.wait(k, j.patience))
	}
	if k.backlog != nil {
		next = min(next, k.backlog.due(j))
	}
	if len(k.previews) > 0 { // they are judged in order
		next = min(next, k.previews[0].stands)
	}
	return dueAt(j.listening, next)
}

const never = stream.Listening(stream.Never)

func dueAt(clock operator.ListeningClock, t stream.Listening) stream.Due {
	if t == never {
		return stream.NotDue()
	}
	return stream.Due{Running: clock.When(t), Event: stream.EndOfTime}
}

// Size implements operator.Key.
func (k *subject) Size() int {
	size := int(unsafe.Sizeof(*k)) + k.live.waiting.size() + len(k.previews)*int(unsafe.Sizeof(preview{}))
	if k.backlog != nil {
		size += int(unsafe.Sizeof(*k.backlog)) + k.backlog.waiting.size()
	}
	return size
}

// forgetValues leaves null all but the first of each sample's values, since an edit of the message has changed what the others are.
func (k *subject) forgetValues(keep int) {
	k.live.forgetValues(keep)
	if k.backlog != nil {
		k.backlog.forgetValues(keep)
	}
	for _, p := range k.previews {
		clear(p.values[keep:])
	}
}

// Pack implements operator.Key, and also reads.
func (k *subject) Pack(c *wire.Codec) {
	hasBacklog, hasPreviews, hasReported := k.backlog != nil, len(k.previews) > 0, k.hasReported()
	c.Flags(&hasBacklog, &hasPreviews, &hasReported)
	width, shown := len(k.judge.rule.Shown), k.judge.shown
	wire.Small(c, &shown)
	if shown != k.judge.shown {
		defer k.forgetValues(k.judge.rule.Judged)
	}
	k.clock.code(c)
	wire.Byte(c, &k.latest)
	k.live.code(c, width)
	c.Time(&k.unbroken)
	k.code(c, hasReported)
	if present(&k.backlog, hasBacklog) {
		k.backlog.code(c, width)
	}
	if !hasPreviews {
		k.previews = nil
		return
	}
	for i := range wire.List(c, &k.previews) {
		k.previews[i].code(c, width)
	}
}
