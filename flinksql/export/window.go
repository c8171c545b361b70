package export

import (
	"strings"
	"time"

	"weir/configs"
)

const day = 24 * time.Hour

// windowSQL is the parts of a query that name its window.
type windowSQL struct{ from, group, start, end string }

func (e *exporter) window(keys []string) windowSQL {
	w, partition := e.Window, ""
	size, slide := e.length(w.Size), e.length(w.Slide)
	var function string
	lengths := []time.Duration{slide, size}
	switch w.Type {
	case configs.Tumbling:
		function, lengths = "TUMBLE", lengths[1:]
	case configs.Sliding:
		function = "HOP"
	case configs.Cumulate:
		function = "CUMULATE"
	case configs.Session:
		if function, lengths = "SESSION", []time.Duration{time.Duration(w.Gap)}; len(keys) > 0 {
			partition = " PARTITION BY (" + strings.Join(keys, ", ") + ")"
		}
		if w.GapFrom != "" {
			e.refuse("window.gap_from", "a session in Flink SQL has one fixed gap; remove it, or use the DataStream API")
		}
	default:
		e.refuse("window.type", "Flink SQL has no %s window; use a time window, or the DataStream API", w.Type)
		return windowSQL{}
	}
	arguments := ""
	for _, length := range lengths {
		arguments += ", " + e.exactInterval(length)
	}
	if w.Type != configs.Sliding || size%slide == 0 {
		return windowSQL{"TABLE(" + function + "(TABLE readings" + partition + ", DESCRIPTOR(`rowtime`)" + arguments + "))",
			"window_start, window_end", "window_start", "window_end"}
	}
	if e.Top != nil {
		e.refuse("window.slide", "to rank, Flink SQL needs a size that is a whole number of slides; change one")
	}
	arguments = "(`rowtime`" + arguments + ")" // only the older form takes any size
	return windowSQL{"readings", "HOP" + arguments, "HOP_START" + arguments, "HOP_END" + arguments}
}

func (e *exporter) length(s configs.Span) time.Duration {
	if s.Months > 0 {
		e.refuse("window.size", "Flink's windows have one fixed length, and months do not; use days")
	}
	return time.Duration(s.Duration) + time.Duration(s.Days+7*s.Weeks+s.Months)*day
}

func (e *exporter) exactInterval(d time.Duration) string {
	if d%time.Millisecond != 0 {
		e.refuse("window", "Flink counts in whole milliseconds; round %v", d)
	}
	return interval(d)
}

// offset is how far the windows lie after Flink's own, on the local clock.
func (e *exporter) offset() time.Duration {
	offset, period := time.Duration(e.Window.Offset), e.length(e.Window.Size)
	if e.Window.Size.Weeks > 0 {
		offset += 4 * day // weeks start on Monday, and 1970 on a Thursday
	}
	if e.Window.Type == configs.Sliding {
		period = e.length(e.Window.Slide)
	}
	if period == 0 {
		return 0
	}
	return (offset%period + period) % period
}

// declareRowtime moves times back by the offset, and the query moves its bounds forward again.
// The window functions' own argument for this loses rows in Flink 2.2.0.
func (e *exporter) declareRowtime(instant string) {
	if e.instant = instant; e.offset() != 0 {
		e.note("`rowtime` is the local time less the window's offset, as Flink 2.2.0 loses rows in windows that are given one.")
		instant = "CAST(" + instant + " AS TIMESTAMP(3)) - " + e.exactInterval(e.offset())
	}
	e.computed("rowtime", instant)
}

func (e *exporter) bound(expression string) string {
	if e.offset() == 0 {
		return expression
	}
	return expression + " + " + interval(e.offset())
}
