// Package recording reads the messages that people have on disk: the output of
// mosquitto_sub (-v, -F %j or -F %J), plain JSON lines, and CSV exports.
//
// It tells the kind from the first lines, then streams in memory bounded by the
// line limit. What could be read in two ways is reported, never guessed.
package recording

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"weir/configs"
	"weir/mqtt/topics"
	"weir/payload/csv"
	"weir/payload/document"
	"weir/payload/jsonformat"
)

// DefaultMaxLine leaves room for a message of 1 MiB, however it is escaped.
const DefaultMaxLine = 8 << 20

// Message is one recorded message. It and its slices are valid until the next call of Next.
type Message struct {
	Topic    []byte             // nil for a bare row
	Payload  []byte             // for a bare row, a JSON object, unless Row is set
	Row      *document.Document // a table's row, whose text is then the Payload
	Arrival  int64              // nanoseconds since the Unix epoch; 0 if unknown
	Line     int                // where it starts
	Retained bool
	TimeCell string // for a table's row, what its time column holds
}

// AsSent returns the payload as a device would send it, which for a table's row is a JSON object.
func (m *Message) AsSent() []byte {
	if m.Row == nil {
		return bytes.Clone(m.Payload)
	}
	var members [][]byte
	for cell := range m.Row.Root().Children() {
		member, _ := json.Marshal(map[string]string{string(cell.Key): string(cell.Text)}) // texts cannot fail
		members = append(members, member[1:len(member)-1])
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
}

// Options are all optional.
type Options struct {
	MaxLine int // bytes in a message or row, over all of its lines
	// Pipelines tell where a topic with spaces ends, and which columns hold times and labels.
	Pipelines []configs.Pipeline
	Decimal   DecimalMark
	Encoding  Encoding
}

// LineError is a message or row that cannot be read. The next call of Next goes on after it.
type LineError struct {
	Name   string
	Line   int
	Reason string
}

func (e *LineError) Error() string { return fmt.Sprintf("%s:%d: %s", e.Name, e.Line, e.Reason) }

// Reader reads one recording.
type Reader struct {
	lines
	options  Options
	patterns []topics.Pattern
	next     func() error // fills in message
	message  Message
	stamped  bool   // each message starts with its arrival time
	joined   []byte // a message that spans lines
	labels   [][]byte
	zone     string // that the header of a table's time column states
	err      error
}

// NewReader reads r. The name appears in errors, and .csv or .tsv at its end settles the kind.
func NewReader(r io.Reader, name string, o Options) *Reader {
	reader := &Reader{options: o, lines: lines{name: name, limit: cmp.Or(o.MaxLine, DefaultMaxLine), from: bufio.NewReaderSize(r, bufferSize)}}
	for _, p := range o.Pipelines {
		reader.patterns = append(reader.patterns, p.Patterns()...)
	}
	return reader
}

// Next returns the next message, a *LineError for one to skip, or io.EOF.
// Any other error ends the recording too.
func (r *Reader) Next() (*Message, error) {
	r.start()
	if r.err != nil {
		return nil, r.err
	}
	r.message = Message{}
	err := r.next()
	if err == nil {
		err = r.checkText()
	}
	if err == nil {
		return &r.message, nil
	}
	if _, skippable := errors.AsType[*LineError](err); !skippable {
		r.err = err
	}
	return nil, err
}

func (r *Reader) start() {
	if r.next == nil && r.err == nil {
		r.err = r.recognise()
	}
}

// Zone returns the zone that the file states for its times, or "". It reads the file's start.
func (r *Reader) Zone() string {
	r.start()
	return r.zone
}

// checkText looks at what can only be text. A message's payload may be any bytes.
func (r *Reader) checkText() error {
	text := r.message.Topic
	if text == nil {
		text = r.message.Payload
	}
	switch {
	case r.message.Row != nil, utf8.Valid(text): // a row's was checked as it was cut
		return nil
	case r.message.Topic != nil: // it may be the rest of a binary payload, which the other lines outlast
		return r.skip(r.message.Line, "the topic is not UTF-8; name the file's encoding, as in --encoding windows-1252")
	}
	return r.notUTF8(r.message.Line)
}

// recognise reads no further than it must, since the input may be a live pipe.
func (r *Reader) recognise() error {
	const sampleLines, sampleBytes = 1000, 256 << 10
	isTable := slices.Contains([]string{".csv", ".tsv"}, strings.ToLower(filepath.Ext(r.name)))
	if err := r.decode(r.options.Encoding); err != nil {
		return err
	}
	var sample []byte
	for first := true; r.next == nil && r.number < sampleLines && len(sample) < sampleBytes; {
		raw, err := r.raw()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		sample = append(append(sample, raw...), '\n')
		line := bytes.TrimSpace(raw)
		arrival, message := cutStamp(line)
		switch {
		case len(line) == 0:
			continue
		case first && isPacked(line):
			return fmt.Errorf("%s is compressed or a spreadsheet, not text; pipe it through zcat, or save it as CSV", r.name)
		case first && bytes.IndexByte(line[:min(len(line), 2)], 0) >= 0:
			return fmt.Errorf("%s is not UTF-8; name its encoding, as in --encoding utf-16le", r.name)
		case first && bytes.IndexByte(line, '\r') >= 0 && r.unended:
			return fmt.Errorf("%s ends its lines with CR alone; save it with LF or CRLF", r.name)
		case isTable:
		case line[0] == '{' || first && line[0] == '[' && startsDocument(line):
			r.next = (&jsonLines{Reader: r, parser: jsonformat.Parser{Envelope: true}}).next
		case r.looksVerbose(message):
			r.next, r.stamped = r.nextVerbose, arrival != 0
		}
		first = false
	}
	r.rewind(sample)
	if r.next != nil {
		return nil
	}
	layout, found := findHeader(sample, columnsOf(r.options.Pipelines))
	switch {
	case found && !utf8.ValidString(strings.Join(layout.header, "")):
		return r.notUTF8(layout.line)
	case found:
		table, err := newTable(r, layout, sample)
		r.next = table.next
		return err
	case len(bytes.TrimSpace(sample)) > 0 && (isTable || bytes.ContainsAny(sample, csv.Separators) && !bytes.Contains(sample, []byte{' '})):
		return fmt.Errorf("%s has no header in its first %d rows; add a row that names the columns, such as time,device,temperature", r.name, headerRows)
	}
	r.next = r.nextVerbose
	return nil
}

func isPacked(start []byte) bool {
	return slices.ContainsFunc([]string{"\x1f\x8b", "PK\x03\x04", "\x28\xb5\x2f\xfd", "\xfd7zXZ", "\xd0\xcf\x11\xe0"},
		func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) })
}

// subscribed reports whether some pipeline's pattern matches the topic.
func (r *Reader) subscribed(topic []byte) bool {
	for _, pattern := range r.patterns {
		var ok bool
		if r.labels, ok = pattern.Match(topic, r.labels[:0]); ok {
			return true
		}
	}
	return false
}
