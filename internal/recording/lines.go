package recording

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weir/configs"
	"weir/payload/jsonformat"
)

const bufferSize = 64 << 10

// lines splits text into lines, keeping at most limit+1 bytes of each.
type lines struct {
	name    string
	limit   int
	from    *bufio.Reader
	number  int    // of the line last read
	last    []byte // that line
	again   bool   // give it once more
	long    []byte
	unended bool // the last line had no LF
}

// decode obeys a byte order mark, or else the encoding. UTF-8 is not copied on its way.
func (l *lines) decode(from Encoding) error {
	start, err := l.from.Peek(1)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	mayHaveMark := err == nil && start[0] >= 0xEF
	if mayHaveMark || from.encoding != nil {
		l.from = bufio.NewReaderSize(transform.NewReader(l.from, unicode.BOMOverride(from.decoder())), bufferSize)
	}
	return nil
}

func (l *lines) notUTF8(line int) error {
	return fmt.Errorf("%s:%d: the text is not UTF-8; name its encoding, as in --encoding windows-1252, or save it as UTF-8", l.name, line)
}

// raw returns the next line without its LF, valid until the following call.
func (l *lines) raw() ([]byte, error) {
	if l.again {
		l.again = false
		return l.last, nil
	}
	line, err := l.from.ReadSlice('\n')
	if err != nil {
		if line, err = l.finish(line, err); err != nil {
			return nil, err
		}
	} else {
		line = line[:len(line)-1]
	}
	l.number++
	l.last = line
	return line, nil
}

// finish completes a line that is the last, or longer than the buffer.
func (l *lines) finish(part []byte, err error) ([]byte, error) {
	l.long = l.long[:0]
	for {
		part = bytes.TrimSuffix(part, []byte{'\n'})
		l.long = append(l.long, part[:min(len(part), l.limit+1-len(l.long))]...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			part, err = l.from.ReadSlice('\n')
		case err == nil, errors.Is(err, io.EOF) && len(l.long) > 0:
			l.unended = err != nil
			return l.long, nil
		default:
			return nil, err
		}
	}
}

// filled returns the next line that is not blank, trimmed.
func (l *lines) filled() ([]byte, error) {
	for {
		line, err := l.raw()
		if err != nil {
			return nil, err
		}
		if len(line) > l.limit {
			return nil, l.tooLong(l.number)
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			return line, nil
		}
	}
}

// rewind starts again, given everything that was read so far.
func (l *lines) rewind(read []byte) {
	l.from = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(read), l.from), bufferSize)
	l.number = 0
}

func (l *lines) skip(line int, format string, args ...any) error {
	return &LineError{l.name, line, fmt.Sprintf(format, args...)}
}

func (l *lines) tooLong(line int) error {
	return l.skip(line, "over the limit of %v for one message or row; put each on a line of its own, as jq -c '.[]' does for a JSON array", configs.Size(l.limit))
}

// join adds to first the lines that follow, for as long as belongs says so and done does not.
func (r *Reader) join(first []byte, belongs func(line []byte) bool, done func() bool) ([]byte, error) {
	r.joined = append(r.joined[:0], first...)
	for !done() {
		line, err := r.raw()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !belongs(line) {
			r.again = true
			break
		}
		if len(r.joined) <= r.limit {
			r.joined = append(append(r.joined, '\n'), bytes.TrimSuffix(line, []byte{'\r'})...)
		}
	}
	if len(r.joined) > r.limit {
		return nil, r.tooLong(r.message.Line)
	}
	return bytes.TrimSpace(r.joined), nil
}

// joinDocument adds to first the rest of the JSON document that n has begun.
func (r *Reader) joinDocument(first []byte, n *jsonformat.Brackets, belongs func(line []byte) bool) ([]byte, error) {
	return r.join(first, func(line []byte) bool {
		if !belongs(line) {
			return false
		}
		n.Scan(line)
		return true
	}, n.Over)
}

// startsDocument tells a JSON object or array from text such as "[info] started".
func startsDocument(text []byte) bool {
	if len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return false
	}
	if len(text) > 1 && text[1] == '"' {
		return true
	}
	rest := bytes.TrimSpace(text[1:])
	return len(rest) == 0 || rest[0] == '"' || rest[0] == '}' || text[0] == '[' && continuesDocument(rest)
}

// continuesDocument reports whether a line starts as the inside of a JSON document does, and no topic would.
func continuesDocument(line []byte) bool {
	word, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte{' '})
	if len(word) == 0 || bytes.ContainsAny(word[:1], `"{}[],:`) {
		return true
	}
	if end := bytes.IndexAny(word, ",]}"); end >= 0 {
		word = word[:end]
	}
	return len(bytes.Trim(word, "0123456789+-.eE")) == 0 || string(word) == "true" || string(word) == "false" || string(word) == "null"
}
