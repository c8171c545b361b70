package snapshots

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// Free pages hold earlier checkpoints, whole or in part. Whichever page is lost, none of them may pass for the last.
func TestNoDamagedPageBringsBackAnEarlierCheckpoint(t *testing.T) {
	dir, random, want := t.TempDir(), rand.New(rand.NewPCG(1, 0)), map[string]string{}
	s := open(t, dir, Options{})
	for round := range 5 {
		appendAll(t, s, "record")
		var pairs []string
		for i := 0; i < 900; i += 1 + round%2*6 {
			key := fmt.Sprint("k0000", i)
			want[key] = fmt.Sprint(round, random.Uint64(), random.Uint64())
			pairs = append(pairs, key, want[key])
		}
		checkpoint(t, s, pairs...)
	}
	must(t, s.Close())
	before, whole := files(t, dir), 0
	image := bytes.TrimRight([]byte(before[databaseName]), "\x00")
	for at := 0; at < len(image); at += pageSize {
		for _, cut := range []bool{false, true} {
			damaged := []byte(before[databaseName])
			clear(damaged[at:][:pageSize])
			if cut {
				damaged = damaged[:at]
			}
			must(t, os.WriteFile(filepath.Join(dir, databaseName), damaged, 0o600))
			s, found := open(t, dir, Options{}), 0
			must(t, s.Scan(nil, nil, func(key, value []byte) bool {
				expect(t, fmt.Sprintf("without byte %d, %s", at, key), string(value), want[string(key)])
				found++
				return !t.Failed()
			}))
			if found < len(want) && !s.CheckpointDamaged() {
				t.Errorf("without byte %d, %d records are gone and nothing is reported", at, len(want)-found)
			}
			if found == len(want) && s.CheckpointDamaged() {
				whole++
			}
			must(t, s.Close())
		}
	}
	if whole == 0 {
		t.Error("no repair kept the checkpoint")
	}
}

// format1Directory has a database of these keys and values, as format 1 laid it out.
func format1Directory(t *testing.T, keysAndValues ...string) string {
	dir := t.TempDir()
	db, err := bolt.Open(filepath.Join(dir, databaseName), 0o600, &bolt.Options{PageSize: pageSize})
	must(t, err)
	must(t, db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte("weir"))
		must(t, err)
		for pair := range slices.Chunk(append(keysAndValues, "mj", string(make([]byte, 8))), 2) {
			stamped := []byte(pair[1] + "\x00\x00\x00\x01")
			must(t, bucket.Put([]byte(pair[0]), binary.BigEndian.AppendUint32(stamped, crc32.ChecksumIEEE(append([]byte(pair[0]), stamped...)))))
		}
		return nil
	}))
	must(t, db.Close())
	for _, name := range []string{"format-1", "journal-0000000000000000"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	return dir
}

func TestFormat1KilledInMidCheckpointOpensWhole(t *testing.T) {
	records := []string{"ka", "old", "kb", "old", "kd", "old", "\xffc\x00\x00\x00\x00", "\x02\x04kanew\x02\x00kb\x02\x04kcnew"}
	for count, want := range map[string]string{"\xffn": "a=new c=new d=old", "\xffx": "a=old b=old d=old"} {
		s := open(t, format1Directory(t, append(records, count, "\x00\x00\x00\x01")...), Options{})
		expect(t, "state", stored(t, s), want)
		expect(t, "losses", len(s.Damage()), 0)
	}
}

func TestDamagedFormat1(t *testing.T) {
	dir := format1Directory(t, "ka", "sound", "kb", "value")
	editFile(t, filepath.Join(dir, databaseName), func(b []byte) { b[bytes.Index(b, []byte("value"))] ^= 1 })
	s := open(t, dir, Options{})
	expect(t, "state", stored(t, s), "a=sound")
	expect(t, "CheckpointDamaged", s.CheckpointDamaged(), true)

	dir = format1Directory(t, "ka", strings.Repeat("v", 3000))
	editFile(t, filepath.Join(dir, databaseName), func(b []byte) { clear(b[bytes.Index(b, []byte("vvv"))/pageSize*pageSize:][:8]) })
	before := fmt.Sprint(files(t, dir))
	if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), "run the weir that wrote it") || fmt.Sprint(files(t, dir)) != before {
		t.Errorf("Open = %v, or it changed the directory", err)
	}
}
