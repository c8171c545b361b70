package payload

import "bytes"

// A Format reads one encoding. Each source of a decoder has its own, so it may keep buffers.
type Format interface {
	// Read passes the message's values to out. An error refuses the whole message.
	// The body is not empty, and must not be changed.
	Read(m *Message, out *Output) error
}

// A Stateful format needs earlier messages to read later ones. A decoder has at most one,
// which serves all the sources of that encoding.
type Stateful interface {
	Format
	// AppendState appends what must outlive a restart, which may be nothing.
	AppendState(b []byte) []byte
	// Restore replaces the state with what AppendState wrote. After an error there is none.
	Restore(b []byte) error
	// Inherit adds what another has learnt on the topics that this one hears. Its own knowledge stands.
	Inherit(other Stateful, hears func(topic []byte) bool)
}

// Encoding names a Format, and makes one.
type Encoding struct {
	Name   string
	New    func() Format
	Typing Typing
}

// Message is what a Format reads.
type Message struct {
	Topic   []byte // nil for a bare row
	Body    []byte
	Arrival int64 // nanoseconds since the Unix epoch; 0 if unknown
	Nesting int   // how deep its values may lie
}

// Output is where a Format puts what it reads. One whose layout is the user's to describe hands a
// document to Documents. One that says by itself what its devices, names and times are uses Builder.
type Output struct {
	Documents *DocumentReader
	Builder   *Builder
	Report    *Report
}

// TrimPadding removes what firmware leaves around text: a byte order mark, a C string's NUL.
func TrimPadding(body []byte) []byte {
	return bytes.TrimRight(bytes.TrimPrefix(body, []byte("\ufeff")), "\x00")
}

// TrimText removes padding and white space.
func TrimText(body []byte) []byte {
	if len(body) > 0 && body[0] == '{' && body[len(body)-1] == '}' { // as most messages are
		return body
	}
	return bytes.TrimSpace(TrimPadding(body))
}
