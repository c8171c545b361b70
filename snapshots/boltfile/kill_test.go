package boltfile

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"weir/snapshots/changes"
)

const killedKeys = 6000

// commitForever stamps every key with the round. A backlog that
// comes and goes makes every other one compact the file.
func commitForever(s *subject) {
	s.open()
	round := 0
	must(s.t, s.Get([]byte("k0"), func(value []byte) { round = int(value[0]) }))
	for {
		round++
		list := new(changes.List)
		for i := range killedKeys {
			list.Put('k', fmt.Append(nil, i), bytes.Repeat([]byte{byte(round)}, 200))
		}
		for i := range byte(20) {
			if round%2 == 0 {
				list.Delete('o', []byte{i})
			} else {
				list.Put('o', []byte{i}, make([]byte, 500_000))
			}
		}
		list.Sort()
		must(s.t, s.Commit(list.From(0)))
		fmt.Println(round)
	}
}

func TestKilledWriterLeavesAWholeCommit(t *testing.T) {
	const variable = "WEIR_TEST_COMMIT_TO"
	if path := os.Getenv(variable); path != "" {
		commitForever(&subject{t: t, path: path})
	}
	s, random := newSubject(t), rand.New(rand.NewPCG(1, 0))
	for range 12 {
		must(t, s.Close())
		writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), variable+"="+s.path)
		pipe, err := writer.StdoutPipe()
		must(t, err)
		started, committed, output := time.Now(), 0, bufio.NewReader(pipe)
		must(t, writer.Start())
		_, err = fmt.Fscanln(output, &committed)
		time.Sleep(time.Duration(random.Float64() * float64(time.Since(started))))
		must(t, writer.Process.Kill())
		for must(t, err); err == nil; {
			_, err = fmt.Fscanln(output, &committed)
		}
		_ = writer.Wait() // it was killed

		s.open()
		rounds := map[int]int{}
		must(t, s.Scan([]byte("k"), []byte("l"), func(_, value []byte) bool { rounds[int(value[0])]++; return true }))
		if rounds[committed] != killedKeys && rounds[committed+1] != killedKeys || len(s.losses) > 0 {
			t.Fatalf("after round %d the keys are of rounds %v; losses: %q", committed, rounds, s.losses)
		}
		s.expectSoundFile()
	}
}
