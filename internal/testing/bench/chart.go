package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
)

// chart draws a group of bars, from zero, for each charted figure that more than one program has.
func (r *report) chart() []byte {
	const width, left, longest, rowHeight = 640, 130, 420, 20
	var body bytes.Buffer
	y := 8
	for _, t := range r.tables {
		for _, f := range t.rows {
			var names []string
			var values []float64
			for _, column := range t.columns {
				if runs := t.runs[cell{f.name, column}]; len(runs) > 0 {
					names, values = append(names, column), append(values, median(runs))
				}
			}
			if !f.charted || len(values) < 2 {
				continue
			}
			y += rowHeight
			fmt.Fprintf(&body, "<text x=\"12\" y=\"%d\" font-weight=\"bold\">%s</text>\n", y, html.EscapeString(t.scenario+": "+f.name))
			for i, name := range names {
				y += rowHeight
				length, colour := longest*values[i]/slices.Max(values), "#9aa5b1"
				if name == weirName {
					colour = "#0b6bcb"
				}
				fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y, html.EscapeString(name))
				fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/>`, left, y-12, length, colour)
				fmt.Fprintf(&body, "<text x=\"%.1f\" y=\"%d\">%s</text>\n", left+length+6, y, digits(values[i]))
			}
			y += rowHeight / 2
		}
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2933">
<rect width="100%%" height="100%%" fill="white"/>
%s</svg>
`, width, y+8, body.Bytes())
}
