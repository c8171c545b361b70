package results

import (
	"fmt"
	"io"

	"weir/stream"
)

const printerBuffer = 32 << 10

// A Printer writes results to a stream, a whole number of lines at a time.
type Printer struct {
	out    io.Writer
	append func([]byte, *stream.Result) ([]byte, error)
	buffer []byte
}

// NewPrinter returns a printer of the format table, json or line.
func NewPrinter(w io.Writer, format string) (*Printer, error) {
	encode, err := Lines(format)
	if err != nil {
		return nil, err
	}
	return &Printer{out: w, append: encode}, nil
}

// Lines returns a function that appends a result as a line of the format table, json or line.
func Lines(format string) (func([]byte, *stream.Result) ([]byte, error), error) {
	switch format {
	case "table":
		return new(table).append, nil
	case "json":
		return func(b []byte, r *stream.Result) ([]byte, error) { return append(AppendJSON(b, r), '\n'), nil }, nil
	case "line":
		return new(LineEncoder).Append, nil
	}
	return nil, fmt.Errorf("there is no output format %q; use table, json or line", format)
}

// Print adds r to the output, which may stay in a buffer until Flush.
func (p *Printer) Print(r *stream.Result) (err error) {
	p.buffer, err = p.append(p.buffer, r)
	if err != nil || len(p.buffer) < printerBuffer {
		return err
	}
	return p.Flush()
}

// Flush writes what is buffered.
func (p *Printer) Flush() error {
	if len(p.buffer) == 0 {
		return nil
	}
	_, err := p.out.Write(p.buffer)
	p.buffer = p.buffer[:0]
	return err
}
