package windows

import (
	"time"

	"weir/stream"
	"weir/watermark"
)

// retention says how long a key keeps a closed window in memory.
type retention struct {
	length time.Duration
	// Devices that report less often than the idle timeout let a fast clock close their windows, so a key that
	// gathers them also waits for them. Not so where windows overlap, as each of their readings would correct hundreds.
	waitsForPaused bool
	keepsLatest    bool // the window that closed last is kept until another does
}

// of is how long after its end the key keeps a window.
func (r retention) of(k *Key) time.Duration {
	if k.group == nil || !r.waitsForPaused {
		return r.length
	}
	ahead := k.mark.Sub(k.group.Paused())
	return r.length + min(max(ahead, 0), watermark.Leap)
}

// gone reports whether a window with this end, if there was one, need no longer be kept.
func (r retention) gone(k *Key, end stream.Time) bool { return end <= k.mark.Add(-r.of(k)) }

// countGone counts the panes that need no longer be kept, which come first.
func (r retention) countGone(k *Key) (n int) {
	for n < len(k.panes) && k.panes[n].ended && r.gone(k, k.panes[n].End) {
		n++
	}
	return n
}

// busy gives the ended and the open panes that may have work. Under a long
// allowed lateness, thousands lie between them and only wait for stragglers.
func (r retention) busy(k *Key) (ended, open paneList) {
	i := k.panes.firstOpen()
	if k.settled {
		return k.panes[:min(r.countGone(k)+1, i)], k.panes[i:]
	}
	return k.panes[:i], k.panes[i:]
}

// latestKept returns the closed pane that stays whatever its age, or nil.
func (r retention) latestKept(k *Key) *pane {
	for i := k.panes.firstOpen() - 1; i >= 0 && r.keepsLatest; i-- {
		if !k.panes[i].unwatched() {
			return k.panes[i]
		}
	}
	return nil
}
