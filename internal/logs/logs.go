// Package logs writes weir's log: one readable line an event, at a bounded rate.
package logs

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// Each message may be logged burst times at once, and then once a refill.
const (
	burst       = 10
	refill      = time.Minute
	maxMessages = 256 // tracked at once; beyond that they share one allowance
	maxValue    = 400 // bytes shown of one value
)

// New returns a logger on w. With journal, lines carry systemd's priority in place of a time and level.
func New(w io.Writer, journal bool) *slog.Logger {
	return slog.New(&handler{output: &output{w: w, journal: journal, allowances: map[string]*allowance{}}})
}

type handler struct {
	*output
	attrs []byte
}

type output struct {
	mu         sync.Mutex
	w          io.Writer
	journal    bool
	allowances map[string]*allowance
}

type allowance struct {
	spent, suppressed int
	refilled          time.Time
}

func (a *allowance) take(now time.Time) bool {
	if earned := int(min(now.Sub(a.refilled)/refill, burst)); earned > 0 {
		a.spent, a.refilled = max(a.spent-earned, 0), now
	}
	if a.spent == burst {
		a.suppressed++
		return false
	}
	a.spent++
	return true
}

func (h *handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h *handler) WithGroup(string) slog.Handler { return h }

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := &handler{output: h.output, attrs: slices.Clone(h.attrs)}
	for _, a := range attrs {
		with.attrs = appendAttr(with.attrs, a)
	}
	return with
}

func (h *handler) Handle(_ context.Context, r slog.Record) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := r.Message + string(h.attrs)
	if h.allowances[key] == nil && len(h.allowances) >= maxMessages {
		key = ""
	}
	a := h.allowances[key]
	if a == nil {
		a = new(allowance)
		h.allowances[key] = a
	}
	if !a.take(r.Time) {
		return nil
	}
	line := append(append(h.prefix(r), strings.Map(printable, r.Message)...), h.attrs...)
	r.Attrs(func(attr slog.Attr) bool {
		line = appendAttr(line, attr)
		return true
	})
	if a.suppressed > 0 {
		line = fmt.Appendf(line, " (and %d more like this)", a.suppressed)
		a.suppressed = 0
	}
	_, err := h.w.Write(append(line, '\n'))
	return err
}

func (h *handler) prefix(r slog.Record) []byte {
	switch {
	case !h.journal:
		return fmt.Appendf(nil, "%s %-5s ", r.Time.Format(time.DateTime), r.Level)
	case r.Level >= slog.LevelError:
		return []byte("<3>")
	case r.Level >= slog.LevelWarn:
		return []byte("<4>")
	}
	return []byte("<6>")
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

// appendAttr quotes a value that could pass for something else, as topics come from devices.
func appendAttr(line []byte, a slog.Attr) []byte {
	value := a.Value.Resolve().String()
	if len(value) > maxValue {
		value = value[:maxValue] + "..."
	}
	quoted := strconv.Quote(value)
	hasEscapes := len(quoted) > len(value)+len(`""`)
	if value == "" || hasEscapes || strings.ContainsAny(value, " =") {
		value = quoted
	}
	return fmt.Appendf(line, " %s=%s", a.Key, value)
}
