package flinksql

import (
	"slices"
	"strings"
	"time"
)

// windowKind is a window function.
type windowKind struct {
	windowType string
	lengths    []string // the names of its interval arguments
}

func windowKindOf(function string) (windowKind, bool) {
	switch function {
	case "TUMBLE":
		return windowKind{"tumbling", []string{"SIZE", "OFFSET"}}, true
	case "HOP":
		return windowKind{"sliding", []string{"SLIDE", "SIZE", "OFFSET"}}, true
	case "CUMULATE":
		return windowKind{"cumulate", []string{"STEP", "SIZE", "OFFSET"}}, true
	case "SESSION":
		return windowKind{"session", []string{"GAP"}}, true
	}
	return windowKind{}, false
}

// isBound reports whether a column is one that the table functions add.
func isBound(column string) bool {
	return column == "window_start" || column == "window_end" || column == "window_time"
}

// groups finds the key and the window.
func (c *compiler) groups() {
	c.call, c.Key = c.statement.window, []string{}
	var bounds []string
	for _, n := range c.statement.groups {
		_, isWindow := windowKindOf(n.name)
		switch column := c.columnName(n); {
		case n.kind == callNode && isWindow && c.call != nil:
			c.refuse(n.at, "the query has a window already; keep one")
		case n.kind == callNode && isWindow:
			c.call = c.groupWindow(n, n.name)
		case n.kind != columnNode:
			c.refuse(n.at, "only columns can be grouped by; name a label, or a path in the payload")
		case isBound(column) && c.statement.window != nil:
			bounds = append(bounds, column)
		case !slices.Contains(c.Key, column):
			c.Key = append(c.Key, column)
		}
	}
	if c.call == nil {
		c.refuse(c.statement.from, "the query has no window; write FROM TUMBLE(TABLE readings, DESCRIPTOR(rowtime), INTERVAL '1' MINUTE)")
	} else if c.statement.window != nil && (!slices.Contains(bounds, "window_start") || !slices.Contains(bounds, "window_end")) {
		c.refuse(c.statement.groupBy, "each window has its own result; group by both window_start and window_end")
	}
	if c.message != "" {
		return
	}
	c.Window = c.window(c.call)
	c.timeColumn(c.call.time)
	c.checkPartition()
	for _, n := range c.statement.groups {
		if column := c.columnName(n); slices.Contains(c.Key, column) && c.isTime(column) {
			c.refuse(n.at, "a time cannot be part of the key; remove it")
		}
	}
}

// groupWindow reads the older TUMBLE(time, size), or one of its companions such as TUMBLE_START.
func (c *compiler) groupWindow(n *node, function string) *windowCall {
	kind, _ := windowKindOf(function)
	lengths := slices.DeleteFunc(kind.lengths, func(name string) bool { return name == "OFFSET" })
	switch {
	case function == "CUMULATE":
		c.refuse(n.at, "CUMULATE is a table function; write FROM CUMULATE(TABLE readings, DESCRIPTOR(rowtime), step, size)")
	case len(n.args) != 1+len(lengths) || n.args[0].kind != columnNode || n.distinct || n.filter != nil:
		c.refuse(n.at, "this takes the time column, then %s; write those", strings.Join(lengths, " and "))
	default:
		return &windowCall{name: token{wordToken, function, n.at.start, n.at.end}, time: n.args[0], lengths: n.args[1:]}
	}
	return nil
}

func (c *compiler) window(call *windowCall) Window {
	kind, _ := windowKindOf(call.name.keyword())
	w := Window{Type: kind.windowType}
	for i, n := range call.lengths {
		if n == nil {
			continue
		}
		name, sign := kind.lengths[i], time.Millisecond
		if n.name == "NEGATE" && n.kind == operatorNode {
			n, sign = n.args[0], -sign
		}
		length := time.Duration(n.length) * sign
		if n.kind != intervalNode || length <= 0 && name != "OFFSET" {
			c.refuse(n.at, "%s is a length of time; write one such as INTERVAL '1' MINUTE", name)
			return w
		}
		*map[string]*time.Duration{"SIZE": &w.Size, "SLIDE": &w.Slide, "STEP": &w.Slide, "OFFSET": &w.Offset, "GAP": &w.Gap}[name] = length
	}
	if call == c.statement.window && w.Slide != 0 && w.Size%w.Slide != 0 {
		c.refuse(call.lengths[1].at, "SIZE must be a whole multiple of %s, which comes first; swap or change them", kind.lengths[0])
	}
	return w
}

func (c *compiler) timeColumn(n *node) {
	switch column, own := c.columnName(n), c.table.TimeField; {
	case column == "rowtime", column == own, column == "proctime" && own == "":
	case own != "":
		c.refuse(n.at, "the pipeline takes its time from %q; write rowtime, which stands for that", own)
	case c.table.Merged:
		c.refuse(n.at, "merged windows bring their own time; write rowtime")
	case isBound(column) || slices.Contains(c.table.Labels, column):
		c.refuse(n.at, "this column holds no reading's time; name the payload's field that does, or write rowtime")
	default:
		c.TimeField = column
	}
}

func (c *compiler) isTime(column string) bool {
	return isBound(column) || slices.Contains([]string{"rowtime", "proctime", c.TimeField, c.table.TimeField}, column)
}

// checkPartition makes sure that sessions are found within the key, as weir finds them.
func (c *compiler) checkPartition() {
	call := c.statement.window
	if call == nil {
		return
	}
	var partition []string
	for _, n := range call.partition {
		partition = append(partition, c.columnName(n))
	}
	slices.Sort(partition)
	switch {
	case c.Window.Type != "session" && partition != nil:
		c.refuse(call.partition[0].at, "only SESSION has PARTITION BY; remove it, as GROUP BY gives the key")
	case c.Window.Type == "session" && !slices.Equal(partition, slices.Sorted(slices.Values(c.Key))):
		c.refuse(call.name, "each key has its own sessions; make PARTITION BY, after TABLE readings, name the same columns as GROUP BY")
	}
}

// selectsBound reports whether n is a bound of the window, which every result has whether selected or not.
func (c *compiler) selectsBound(n *node) bool {
	if c.statement.window != nil {
		return isBound(c.columnName(n))
	}
	function, bound, _ := strings.Cut(n.name, "_")
	if _, isWindow := windowKindOf(function); !isWindow || !slices.Contains([]string{"START", "END", "ROWTIME", "PROCTIME"}, bound) {
		return false
	}
	if call := c.groupWindow(n, function); call != nil && (c.window(call) != c.Window || c.columnName(call.time) != c.columnName(c.call.time)) {
		c.refuse(n.at, "this is not the window in GROUP BY; give both the same function and arguments")
	}
	return true
}
