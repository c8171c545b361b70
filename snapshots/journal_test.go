package snapshots

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// lightBatch is twenty readings, as a stock broker lets through between two syncs.
func lightBatch(random *rand.Rand) string {
	var b []byte
	for range 20 {
		b = fmt.Appendf(b, `sensors/d%d/env{"ts":%d,"temperature":%.2f,"humidity":%.2f}`, random.IntN(100), 1.8e12+random.Int64N(1e6), 15+10*random.Float64(), 30+40*random.Float64())
	}
	return string(b)
}

func editFile(t testing.TB, path string, change func([]byte)) {
	t.Helper()
	b, err := os.ReadFile(path)
	must(t, err)
	change(b)
	must(t, os.WriteFile(path, b, 0o600))
}

func TestJournalFilesAreReusedAndDoNotGrow(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	var lives []os.FileInfo
	for round := range 6 {
		for range 20 {
			appendAll(t, s, fmt.Sprint("round", round))
		}
		info, err := os.Stat(filepath.Join(dir, segmentName(uint64(20*round))))
		must(t, err)
		lives = append(lives, info)
		checkpoint(t, s)
	}
	for i, info := range lives[2:] {
		if !os.SameFile(info, lives[i]) || info.Size() != lives[i].Size() {
			t.Errorf("segment %d is not the file of segment %d at its old size", i+2, i)
		}
	}
	appendAll(t, s, "new")
	must(t, s.Close())
	s = open(t, dir, Options{})
	expect(t, "journal", replayed(t, s), "new")
	expect(t, "losses", len(s.Damage()), 0)
	expect(t, "bytes taken for torn", files(t, dir)[damagedJournalName], "")
}

// A message may hold anything, such as frames made for the very places where they land.
func TestFramesInsideOldMessagesAreNotRecords(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	message := make([]byte, 40_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(message) // so that it is stored as it is
	appendAll(t, s, string(message))
	stored := files(t, dir)[segmentName(0)]
	const place = 16 * sectorSize
	at := bytes.Index(message, []byte(stored[place+1:place+17]))
	if at < 0 {
		t.Fatal("the message was compressed")
	}
	forged := sealFrame(append(make([]byte, headerSize), s2Record, 1, 0, 'x'), 3, place)
	for _, shift := range []int{0, 1} {
		dir := t.TempDir()
		s := open(t, dir, Options{})
		copy(message[at-shift:], forged[1-shift:])
		for _, record := range []string{string(message), "second"} {
			appendAll(t, s, record)
			checkpoint(t, s)
		}
		appendAll(t, s, "third")
		must(t, s.Close())
		if !strings.Contains(files(t, dir)[segmentName(2)], string(forged[1:])) {
			t.Fatal("the file does not hold the forged frame")
		}
		expect(t, "journal", replayed(t, open(t, dir, Options{})), "third")
	}
}

func TestDamageToAnyPageOfCompressedRecordsCostsOnlyThatPage(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 0))
	s := open(t, dir, Options{})
	s.journal.sector = sectorSize // whatever this machine's disk has
	var records []string
	for range 100 {
		records = append(records, lightBatch(random))
	}
	appendAll(t, s, records...)
	expect(t, "copies of the dictionary", s.journal.dictionary.copies, dictionaryCopies)
	size := s.Stats().JournalSize
	for range 10 {
		records = append(records, lightBatch(random))
		appendAll(t, s, records[len(records)-1])
	}
	expect(t, "sectors for ten records of 1,400 bytes", (s.Stats().JournalSize-size)/sectorSize, 10)
	must(t, s.Close())

	path, sound := filepath.Join(dir, segmentName(0)), files(t, dir)[segmentName(0)]
	for page := range size / pageSize {
		must(t, os.WriteFile(path, []byte(sound), 0o600))
		editFile(t, path, func(b []byte) { clear(b[page*pageSize:][:pageSize]) })
		s := open(t, dir, Options{})
		got := strings.Fields(replayed(t, s))
		gap := len(records)
		for i, record := range got {
			want := records[i]
			if i > gap {
				want = records[len(records)-len(got)+i]
			}
			if record == "?" {
				gap = i
			} else if record != want {
				t.Fatalf("page %d: record %d is %.40q", page, i, record)
			}
		}
		if lost := len(records) - len(got) + 1; lost > pageSize/sectorSize || len(s.Damage()) != 1 {
			t.Errorf("page %d: %d records are lost, and the store says %q", page, lost, s.Damage())
		}
		must(t, s.Close())
	}
}

func TestRecordsOfEverySizeComeBack(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 0))
	s := open(t, dir, Options{})
	var records []string
	for batches := 1; batches < 1000; batches += 1 + batches/2 {
		var record strings.Builder
		for range batches {
			record.WriteString(lightBatch(random))
		}
		records = append(records, record.String())
	}
	appendAll(t, s, records...)
	must(t, s.Close())
	expect(t, "the journal is whole", replayed(t, open(t, dir, Options{})) == strings.Join(records, " "), true)
}

func TestSpreadAndGather(t *testing.T) {
	for size := headerSize; size < 4*sectorSize; size++ {
		frame := make([]byte, size, 2*pageSize)
		for i := range frame {
			frame[i] = byte(1 + i%251)
		}
		want := bytes.Clone(frame)
		sectors := spread(frame, sectorSize)
		for at := sectorSize; at < len(sectors); at += sectorSize {
			expect(t, "the first byte of a further sector", sectors[at], 0)
		}
		if !bytes.Equal(gather(sectors[:spreadSize(int64(size))]), want) {
			t.Fatalf("a frame of %d bytes does not come back", size)
		}
	}
}

func FuzzJournal(f *testing.F) {
	record := func(n int) []byte { return bytes.Repeat(fmt.Append(nil, "record ", n), 1+300*n) }
	for _, format1 := range []bool{false, true} {
		f.Add(format1, uint(40), []byte(frameMagic))
		f.Add(format1, uint(3), encodeFrame(nil, 0, 0, record(0)))
	}
	f.Fuzz(func(t *testing.T, format1 bool, at uint, garbage []byte) {
		var file []byte
		var ends []int
		for n := range 5 {
			j := journal{sector: sectorSize, next: uint64(n), end: int64(len(file))}
			if format1 {
				file = append(file, encodeFrame(nil, j.next, j.end, record(n))...)
			} else {
				file = append(file, j.encode(record(n), false)...)
			}
			ends = append(ends, len(file))
		}
		damaged := bytes.Clone(file)
		copy(damaged[at%uint(len(file)):], garbage)
		found := map[int]bool{}
		must(t, eachFrame(segment{format1: format1}.frames(bytes.NewReader(damaged), int64(len(damaged))), func(f frame) error {
			got, err := new(decompressor).decode(f.body, nil)
			expect(t, "record", string(got), string(record(int(f.number))))
			found[int(f.number)] = true
			return err
		}))
		start := 0
		for n, end := range ends {
			if bytes.Equal(damaged[start:end], file[start:end]) && !found[n] {
				t.Errorf("the sound record %d is not found", n)
			}
			start = end
		}
	})
}
