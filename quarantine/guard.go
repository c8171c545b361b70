// Package quarantine finds a message that ends the process each time that it is stepped, so that weir can go on without it.
//
// A kill or a power cut says nothing about the message that happened to be in hand, however often it comes. So a death
// counts only with evidence, which the dying process leaves in a file: stepping the message panicked, or had swollen
// the heap far past what any sound one needs and had not yet ended. The kernel's kill for memory gives no warning, so
// that note is written as the heap swells, and is taken back if the step ends after all.
//
// While there is no such file, nothing is written, and messages are not told apart: the first swelling is charged to
// a whole batch. The process after it is careful, and finds which message swells.
package quarantine

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"maps"
	"sync"

	"weir/source"
)

const (
	deathsFile = "deaths.json"
	// fatal is how many deaths set a message aside.
	fatal = 2
)

// Files is the state directory. A write is durable once it returns.
type Files interface {
	List() ([]string, error)
	Read(name string) ([]byte, error)
	Write(name string, content []byte) error
	Remove(name string) error
}

// An ID tells a message from others, and is the same in each process that meets it.
type ID uint64

// someBatch is charged with a death in a batch whose messages were not told apart.
const someBatch ID = 0

// A Cause is how a message ended the process.
type Cause string

// The causes.
const (
	Panic  Cause = "a panic"
	Memory Cause = "a kill for memory"
)

type charge struct {
	Deaths int   `json:"deaths"`
	Cause  Cause `json:"cause"`
}

type charges map[ID]charge

// with returns the charges as they stand once a message has ended the process.
func (c charges) with(id ID, cause Cause) charges {
	next := charges{}
	maps.Copy(next, c)
	deaths := next[id].Deaths + 1
	if id != someBatch && cause == Memory && next[someBatch].Deaths > 0 { // that was this one
		deaths++
		delete(next, someBatch)
	}
	next[id] = charge{deaths, cause}
	return next
}

// A Guard watches the steps of one goroutine. Only SeeHeap may be called from another.
type Guard struct {
	files   Files
	log     *slog.Logger
	careful bool
	kept    map[string]bool // the files that this process has written messages to

	lock     sync.Mutex
	charges  charges // those of earlier processes
	onFile   bool
	swelling int64 // by how many bytes no sound step grows the heap
	heap     int64 // as last seen
	watched  watched
}

// watched is the batch or the message that is being stepped.
type watched struct {
	active  bool
	id      ID
	heap    int64 // before it
	swollen bool  // the file has its death already
}

// Open reads what earlier processes have left. A file that cannot be read blames no message.
func Open(files Files, log *slog.Logger) *Guard {
	g := &Guard{files: files, log: log, kept: map[string]bool{}}
	text, err := files.Read(deathsFile)
	if g.onFile = len(text) > 0; g.onFile {
		err = json.Unmarshal(text, &g.charges)
	}
	if err != nil {
		g.charges = nil
		log.Warn("cannot read which messages have ended weir", "file", deathsFile, "error", err)
	}
	g.careful = len(g.charges) > 0
	return g
}

// SetSwelling says by how many bytes no sound step grows the heap.
func (g *Guard) SetSwelling(bytes int64) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.swelling = bytes
}

// Careful reports that an earlier process died with evidence, so that each message must be stepped by Try.
func (g *Guard) Careful() bool { return g.careful }

// Identify names a message by its bytes. place tells equal messages of the journal apart, and is 0 for a live one.
func Identify(m *source.Message, place uint64) ID { return cmp.Or(ID(m.Hash()^place), 1) }

// Watch runs step, which takes a batch of messages.
func (g *Guard) Watch(step func()) {
	if !g.careful {
		g.begin(someBatch)
		defer g.end()
	}
	step()
}

// Try runs step for a message, unless that has ended the process twice. Then it returns how.
func (g *Guard) Try(id ID, step func()) (cause Cause, setAside bool) {
	known := g.charges[id]
	if known.Deaths >= fatal {
		return known.Cause, true
	}
	g.begin(id)
	step()
	g.end()
	if known.Deaths > 0 {
		g.forget(func(other ID, _ charge) bool { return other == id })
	}
	return "", false
}

func (g *Guard) begin(id ID) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.watched = watched{active: true, id: id, heap: g.heap}
}

func (g *Guard) end() {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.watched.swollen {
		g.store(g.charges)
	}
	g.watched = watched{}
}

// Panicked charges a message with the panic that is about to end the process.
func (g *Guard) Panicked(id ID) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.watched = watched{}
	g.store(g.charges.with(id, Panic))
}

// SeeHeap is told how many bytes are live, after each collection.
func (g *Guard) SeeHeap(live int64) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.heap = live
	if w := &g.watched; w.active && !w.swollen && live-w.heap > g.swelling {
		w.swollen = true
		g.store(g.charges.with(w.id, Memory))
	}
}

// Acquit forgets the deaths that have set no message aside.
func (g *Guard) Acquit() {
	g.forget(func(id ID, c charge) bool { return id == someBatch || c.Deaths < fatal })
}

// Clear forgets every death. The journal must no longer hold a message that was set aside.
func (g *Guard) Clear() { g.forget(func(ID, charge) bool { return true }) }

func (g *Guard) forget(which func(ID, charge) bool) {
	g.lock.Lock()
	defer g.lock.Unlock()
	before := len(g.charges)
	maps.DeleteFunc(g.charges, which)
	g.careful = len(g.charges) > 0
	if len(g.charges) < before || !g.careful {
		g.store(g.charges)
	}
}

func (g *Guard) store(c charges) {
	var err error
	switch {
	case len(c) > 0:
		text, _ := json.Marshal(c) // numbers and strings cannot fail
		g.onFile, err = true, g.files.Write(deathsFile, text)
	case g.onFile:
		g.onFile, err = false, g.files.Remove(deathsFile)
	}
	if err != nil {
		g.log.Error("cannot note which messages have ended weir", "file", deathsFile, "error", err)
	}
}
