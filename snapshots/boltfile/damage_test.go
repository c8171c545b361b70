package boltfile

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// aged returns a closed database that has outdated pages lying about, and its bytes.
func aged(t testing.TB, keys, bulk int) (*subject, []byte) {
	random, s := rand.New(rand.NewPCG(7, 0)), newSubject(t)
	for round := range 4 {
		records := randomRecords(random, keys, keys, 8)
		for i := range bulk {
			records[fmt.Sprintf("o%d-%d", round, i)] = strings.Repeat("b", 10_000)
		}
		s.commit(records)
	}
	var size int64
	must(t, s.bolt.View(func(tx *bolt.Tx) error {
		size, s.rootPage, s.topPage = tx.Size(), int(tx.Cursor().Bucket().Root()), int(tx.Bucket(bucketName).Root())
		return nil
	}))
	must(t, s.Close())
	image, err := os.ReadFile(s.path)
	must(t, err)
	return s, image[:size]
}

// salvaged says whether the file admits that its records may be outdated.
func (s *subject) salvaged() (marked bool) {
	must(s.t, s.Get(s.SalvageKey, func([]byte) { marked = true }))
	return marked
}

// expectNothingWrong allows a record that was once stored only in a file that is marked as salvaged.
func (s *subject) expectNothingWrong(got map[string]string) {
	s.t.Helper()
	salvaged := s.salvaged()
	for key, value := range got {
		if value != s.want[key] && (!salvaged || !s.ever[key+value]) {
			s.t.Fatalf("%q holds %.30q, want %.30q", key, value, s.want[key])
		}
	}
}

// survive opens a damaged image. Nothing wrong may come out, no loss may go unreported
// but that of large records, and the database must work on. It returns how many records are gone.
func survive(s *subject, image []byte) (gone, bulkGone int) {
	s.t.Helper()
	must(s.t, os.WriteFile(s.path, image, 0o600))
	s.open()
	reported := len(s.losses) > 0
	got := s.contents()
	s.expectNothingWrong(got)
	for key, value := range s.want {
		switch {
		case got[key] == value:
			continue
		case key[0] == 'o':
			bulkGone++
		default:
			gone++
		}
		if len(value) < smallRecord && !reported {
			s.t.Fatalf("%q is gone, and nothing was reported", key)
		}
	}
	original := s.want
	s.want, s.losses = maps.Clone(got), nil
	s.commit(map[string]string{"k00001": "new", "k00002": ""})
	s.expectAll()
	s.expectSoundFile()
	must(s.t, s.Close())
	s.want = original
	return gone, bulkGone
}

func TestDamageAtStart(t *testing.T) {
	s, image := aged(t, 600, 2)
	live := len(s.want) - 8
	aLeaf := func(b []byte) []byte { // the page with the current version of some record
		for i := 300; ; i++ {
			key := fmt.Sprintf("k%05d", i)
			if current := []byte(key + s.want[key]); len(current) > 10 && bytes.Count(b, current) == 1 {
				return b[bytes.Index(b, current)/pageSize*pageSize:][:pageSize]
			}
		}
	}
	pageOf := func(b []byte, id int) []byte { return b[id*pageSize:][:pageSize] }
	for _, tc := range []struct {
		name             string
		damage           func(b []byte) []byte
		maxGone, maxBulk int
	}{
		{"first meta page", func(b []byte) []byte { clear(pageOf(b, 0)); return b }, 0, 0},
		{"second meta page", func(b []byte) []byte { clear(pageOf(b, 1)); return b }, 0, 0},
		{"both meta pages", func(b []byte) []byte { clear(b[:2*pageSize]); return b }, 0, 0},
		{"a branch that leads to itself", func(b []byte) []byte {
			native.PutUint64(pageOf(b, s.topPage)[pageHeaderSize+8:], uint64(s.topPage))
			return b
		}, 0, 0},
		{"root page", func(b []byte) []byte { clear(pageOf(b, s.rootPage)); return b }, 0, 0},
		{"zeroed leaf", func(b []byte) []byte { clear(aLeaf(b)); return b }, 40, 0},
		{"flipped bit in a value", func(b []byte) []byte { p := aLeaf(b); p[bytes.Index(p, []byte("vvvv"))] ^= 1; return b }, 1, 0},
		{"last page cut off", func(b []byte) []byte { return b[:len(b)-pageSize] }, live / 2, 2},
		{"cut in half", func(b []byte) []byte { return b[:len(b)/2+100] }, live, 8},
		{"cut inside the first page", func(b []byte) []byte { return b[:100] }, live, 8},
		{"zero length", func([]byte) []byte { return nil }, live, 8},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s.t = t
			if gone, bulk := survive(s, tc.damage(bytes.Clone(image))); gone > tc.maxGone || bulk > tc.maxBulk {
				t.Errorf("lost %d records and %d bulk, want at most %d and %d", gone, bulk, tc.maxGone, tc.maxBulk)
			}
		})
	}
	aside, _ := filepath.Glob(filepath.Join(filepath.Dir(s.path), "damaged*"))
	if len(aside) != 1 {
		t.Errorf("kept %q, want the last damaged file alone", aside)
	}
}

// Most flips land in values, so these aim at the starts of pages, where the structure is.
func TestFlippedBits(t *testing.T) {
	for _, size := range []struct{ keys, bulk int }{{2, 0}, {150, 1}} {
		s, image := aged(t, size.keys, size.bulk)
		random := rand.New(rand.NewPCG(3, 0))
		for range 150 {
			damaged := bytes.Clone(image)
			at := random.IntN(len(image)/pageSize)*pageSize + random.IntN([]int{16, 64, 400}[random.IntN(3)])
			damaged[at] ^= 1 << random.IntN(8)
			if gone, _ := survive(s, damaged); gone > 40 {
				t.Fatalf("a flip at %d lost %d records", at, gone)
			}
		}
	}
}

func TestDamageWhileOpen(t *testing.T) {
	for _, first := range []string{"read", "commit"} {
		for name, damage := range map[string]func(f *os.File, image []byte, rootPage int) error{
			"truncated": func(f *os.File, _ []byte, _ int) error { return f.Truncate(3 * pageSize) },
			"zeroed": func(f *os.File, _ []byte, rootPage int) error {
				_, err := f.WriteAt(make([]byte, pageSize), int64(rootPage)*pageSize)
				return err
			},
			"flipped": func(f *os.File, image []byte, _ int) error {
				_, err := f.WriteAt(bytes.ReplaceAll(image, []byte(strings.Repeat("v", 290)), []byte(strings.Repeat("w", 290))), 0)
				return err
			},
		} {
			t.Run(name+" before a "+first, func(t *testing.T) {
				s, image := aged(t, 600, 0)
				s.open()
				f, err := os.OpenFile(s.path, os.O_WRONLY, 0)
				must(t, err)
				defer f.Close()
				must(t, damage(f, image, s.rootPage))
				if first == "read" {
					s.contents()
				}
				s.commit(map[string]string{"k00001": "new"})
				got := s.contents()
				s.expectNothingWrong(got)
				if got["k00001"] != "new" || len(s.losses) == 0 {
					t.Errorf("after the damage: %q, losses %q", got["k00001"], s.losses)
				}
				s.commit(map[string]string{"k00002": "new"})
				must(t, s.Close())
				s.open()
				s.expectSoundFile()
			})
		}
	}
}

func FuzzDamage(f *testing.F) {
	s, image := aged(f, 60, 1)
	f.Add(uint32(2*pageSize+10), []byte{0xff, 0xff}, uint32(0))
	f.Add(uint32(16), []byte{0}, uint32(5000))
	f.Fuzz(func(t *testing.T, at uint32, garbage []byte, cut uint32) {
		s.t = t
		damaged := bytes.Clone(image)
		copy(damaged[at%uint32(len(image)):], garbage)
		survive(s, damaged[:len(image)-int(cut%uint32(len(image)))])
	})
}
