package snapshots

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"weir/state/wire"
)

// A savepoint is this line with the format's number, frames that hold the database's records, and an empty frame.
const savepointLine = "weir savepoint %d\n"

// Export writes the last committed checkpoint, outbox included, as a savepoint. What only
// the journal holds is left out, so commit a checkpoint first. Commits wait until it returns.
func (s *Store) Export(w io.Writer) error { return s.export(w, false) }

// ExportRunning is Export for a state that goes on changing. Its savepoint can be restored, but is no move.
func (s *Store) ExportRunning(w io.Writer) error { return s.export(w, true) }

// runningKey is a record of savepoints only. It follows all others.
var runningKey = []byte{outboxPrefix, 'z'}

// ErrOutrun means that a savepoint cannot be the last word of its state.
var ErrOutrun = errors.New("it was exported while the agent was running, so it lacks what came after")

func (s *Store) export(w io.Writer, running bool) error {
	s.committing.Lock()
	defer s.committing.Unlock()
	n, err := fmt.Fprintf(w, savepointLine, Format)
	if err != nil {
		return err
	}
	offset := int64(n)
	var records, frame []byte
	// The database is read a frame at a time, so a slow writer holds no transaction open.
	for number, from := uint64(0), []byte{statePrefix}; ; number++ {
		records = records[:0]
		err := s.db.Scan(slices.Clone(from), []byte{outboxPrefix + 1}, func(key, value []byte) bool {
			records = wire.AppendBlob(wire.AppendBlob(records, key), value)
			from = append(append(from[:0], key...), 0)
			return len(records) < blockSize
		})
		if err != nil {
			return err
		}
		if len(records) == 0 && running {
			records, running = wire.AppendBlob(wire.AppendBlob(records, runningKey), ""), false
		}
		frame = encodeFrame(frame, number, offset, records)
		if _, err := w.Write(frame); err != nil || len(records) == 0 {
			return err
		}
		offset += int64(len(frame))
	}
}

// Import makes a state in dir from a savepoint, to go on exactly where it stopped. Nothing else may have
// gone on from there. It refuses to overwrite state, and leaves none if it fails.
func Import(dir string, r io.Reader) error { return importAs(dir, r, false) }

// Restore is Import for a savepoint that may be out of date. The outbox then says that it is Restored.
func Restore(dir string, r io.Reader) error { return importAs(dir, r, true) }

func importAs(dir string, r io.Reader, restore bool) error {
	input := bufio.NewReader(r)
	offset, err := readSavepointLine(input)
	if err != nil {
		return err
	}
	o := Options{}.withDefaults()
	disk, err := lockDirectory(dir, o.Log)
	if err != nil {
		return fmt.Errorf("state directory %s: %w", dir, err)
	}
	if err := importDatabase(disk, input, offset, restore); err != nil {
		return errors.Join(err, disk.Close())
	}
	s, err := OpenOn(disk, o)
	if err != nil {
		return err
	}
	return s.Close()
}

func readSavepointLine(input *bufio.Reader) (length int64, err error) {
	line, err := input.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return 0, err
	}
	var version int
	if _, err := fmt.Sscanf(string(line), savepointLine, &version); err != nil || version < 1 {
		return 0, errors.New("this is not a weir savepoint; make one with `weir savepoint export`")
	}
	if version > Format {
		return 0, fmt.Errorf("the savepoint was %w", newerFormat(version))
	}
	return int64(len(line)), nil
}

func importDatabase(disk *directory, input io.Reader, offset int64, restore bool) error {
	names, err := disk.List()
	if err != nil {
		return err
	}
	for _, name := range names {
		isMarker := strings.HasPrefix(name, formatPrefix) && name != importMarker
		if isMarker || name == databaseName || strings.HasPrefix(name, segmentPrefix) {
			return fmt.Errorf("%s already holds state (%s); move that directory away, or import into another", disk.path, name)
		}
	}
	disk.makePrivate()
	if err := createMarker(disk, importMarker); err != nil {
		return err
	}
	err = createDatabase(filepath.Join(disk.path, databaseName), func(put func(key, value []byte) error) error {
		err := readSavepoint(input, offset, func(key, value []byte) error {
			switch {
			case !bytes.Equal(key, runningKey):
				return put(key, value)
			case !restore:
				return ErrOutrun
			}
			return nil
		})
		if err != nil || !restore {
			return err
		}
		return put(restoredKey, []byte{1})
	})
	if err != nil {
		return errors.Join(err, disk.Remove(importMarker))
	}
	return nil
}

// readSavepoint visits the records that follow the first line, which is offset bytes long.
func readSavepoint(input io.Reader, offset int64, visit func(key, value []byte) error) error {
	var header [headerSize]byte
	var body bytes.Buffer
	var records []byte
	for number := uint64(0); ; number++ {
		damaged := func(cause error) error {
			if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
				cause = errors.New("it is cut short")
			}
			return fmt.Errorf("the savepoint is unreadable from byte %d: %w; copy or export it again", offset, cause)
		}
		if _, err := io.ReadFull(input, header[:]); err != nil {
			return damaged(err)
		}
		h, ok := parseHeader(header[:], offset)
		if !ok || h.number != number {
			return damaged(errChecksum)
		}
		body.Reset()
		if _, err := io.CopyN(&body, input, h.length); err != nil {
			return damaged(err)
		}
		if !h.matches(body.Bytes()) {
			return damaged(errChecksum)
		}
		var err error
		if records, err = decompress(records, body.Bytes()); err != nil {
			return damaged(err)
		}
		if len(records) == 0 {
			return nil
		}
		var c wire.Codec
		c.Read(records)
		for c.More() {
			key, value := c.Blob(nil), c.Blob(nil)
			exportable := len(key) > 0 && statePrefix <= key[0] && key[0] <= outboxPrefix
			if c.Failed() || !exportable {
				return damaged(wire.ErrMalformed)
			}
			if err := visit(key, value); err != nil {
				return err
			}
		}
		offset += headerSize + h.length
	}
}
