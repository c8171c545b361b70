//go:build faults

package faults

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	noSpaceReport   = "no space left"
	damageReport    = "damaged state"
	pageSize        = 4096
	sectorSize      = 512
	frameHeaderSize = 24
)

// fill takes all the room on a small disk, the agent's reserve included, and returns a function that gives it back.
func (s *site) fill(disk string) (free func()) {
	must(s.T, os.Truncate(filepath.Join(s.stateDir, "reserve"), 0))
	filler, err := os.Create(filepath.Join(disk, "filler"))
	must(s.T, err)
	defer filler.Close()
	for page := make([]byte, pageSize); err == nil; {
		_, err = filler.Write(page)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		s.Fatal(err)
	}
	return func() { must(s.T, os.Remove(filler.Name())) }
}

func fullDisk(s *site) {
	disk := s.useSmallDisk("16m")
	s.join()
	for range 2 {
		s.sendFor(25, second)
		free := s.fill(disk)
		s.sendFor(25, 4*second)
		s.agent.AwaitLog(noSpaceReport)
		free()
		s.sendFor(10, 3*second)
	}
}

// Nobody makes room here: the agent must checkpoint sooner.
func journalFillsDisk(s *site) {
	s.useSmallDisk("5m")
	s.join()
	s.sendFor(1900, 15*second) // 4 MB of journal, and too few messages to call for a checkpoint
}

// Whatever was acknowledged but not stored dies with the process.
func fullDiskAndKill(s *site) {
	disk := s.useSmallDisk("16m")
	s.join()
	s.sendFor(45, 2*second)
	free := s.fill(disk)
	s.sendFor(30, 3*second)
	s.agent.AwaitLog(noSpaceReport)
	s.kill()
	s.start()
	s.sendFor(20, 3*second)
	s.agent.AwaitLog(noSpaceReport)
	free()
	s.sendFor(25, second)
}

// Nobody makes room here: the agent must do it, once InfluxDB is back.
func outboxFillsDisk(s *site) {
	s.useSmallDisk("6m")
	s.database.Stop()
	s.join()
	for !strings.Contains(s.agent.History(), "cannot write the journal") {
		if s.agent.ExpectSound(); s.serial > 900_000 {
			s.Fatal("the disk never filled")
		}
		s.clock += 9000 // a result for each reading
		s.sendFor(1, second/200)
	}
	s.sendFor(100, 3*second)
	s.kill()
	s.start()
	s.sendFor(100, 20*second) // failed checkpoints must not wear the reserve away
	s.database.Start()
}

func (s *site) damage(pattern string, change func([]byte) []byte) {
	s.Helper()
	paths, err := filepath.Glob(filepath.Join(s.stateDir, pattern))
	if must(s.T, err); len(paths) == 0 {
		s.Fatalf("the state has no %s", pattern)
	}
	path := paths[len(paths)-1]
	content, err := os.ReadFile(path)
	must(s.T, err)
	must(s.T, os.WriteFile(path, change(content), 0o600))
}

// harmlessDamage strikes while the state holds the only copy of the readings.
func (s *site) harmlessDamage(pattern string, change func([]byte) []byte) {
	s.database.Stop()
	s.join()
	s.sendFor(35, 2*second)
	s.stop()
	s.start()
	s.sendFor(30, 2*second)
	s.kill()
	s.damage(pattern, change)
	s.start()
	s.database.Start()
	s.sendFor(55, 2*second)
	if strings.Contains(s.agent.History(), damageReport) {
		s.Error("the agent reported a loss")
	}
}

func tornJournal(s *site) {
	s.harmlessDamage("journal-*", func(b []byte) []byte { return append(b, b[:len(b)/7]...) })
}

func zeroedMetaPage(page int) func(*site) {
	return func(s *site) {
		s.harmlessDamage("state.db", func(b []byte) []byte {
			clear(b[page*pageSize:][:pageSize])
			return b
		})
	}
}

// destructiveDamage takes state that cannot be made again, so it strikes once InfluxDB has every reading so far,
// in mid-window. The agent must say so, start unattended, and neither overwrite nor repeat what is stored.
func (s *site) destructiveDamage(end func(), pattern string, change func([]byte) []byte) {
	s.join()
	s.sendFor(65, 3*second)
	s.settle()
	time.Sleep(6 * second) // until the journal has noted the last delivery
	end()
	s.damage(pattern, change)
	s.start()
	s.agent.AwaitLog(damageReport)
	s.sendFor(55, 2*second)
}

func flippedBitInJournal(s *site) {
	s.destructiveDamage(s.kill, "journal-*", func(b []byte) []byte {
		// The file has padding, and room past its records, so this aims at the body of the middle one.
		var starts []int
		for at := 0; at < len(b); at += sectorSize {
			if b[at] != 0 && b[at+frameHeaderSize] != 'd' {
				starts = append(starts, at)
			}
		}
		b[starts[len(starts)/2]+frameHeaderSize+1] ^= 0x10
		return b
	})
}

func flippedBitInDatabase(s *site) {
	s.destructiveDamage(s.stop, "state.db", func(b []byte) []byte {
		// Keys are compressed, so this aims at the first of a block, which is there in full.
		return bytes.ReplaceAll(b, []byte("\x02d0"), []byte("\x02d8"))
	})
}

func truncatedDatabase(s *site) {
	s.destructiveDamage(s.stop, "state.db", func(b []byte) []byte { return b[:len(bytes.TrimRight(b, "\x00"))/2] })
}
