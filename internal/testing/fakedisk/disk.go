// Package fakedisk is a state directory in memory, for simulations. It can be killed at any
// operation, lose power, and fill up. A seed decides every outcome, and it starts no goroutine.
//
//	disk := fakedisk.New(seed)
//	store, err := snapshots.OpenOn(disk, options)
//	disk.KillAt(7)  // then use the store until disk.Dead()
//	disk.PowerCut() // or disk.Restart(); then drop the store, and open another
package fakedisk

import (
	"errors"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"

	"weir/snapshots"
)

// ErrKilled is the error of every operation between a kill and the next Restart or PowerCut.
var ErrKilled = errors.New("fakedisk: the process was killed")

// Disk is a snapshots.Disk.
type Disk struct {
	lock   sync.Mutex
	random *rand.Rand
	sector int

	names, durableNames map[string]*inode
	renames             []rename // not yet synced
	records             records

	operations     int
	killAt, failAt int // by operations; 0 for never
	dead, full     bool
	process        int // handles of earlier processes are dead
}

// rename is any change to the directory: a creation has no from, and a removal no to.
type rename struct {
	from, to string
	inode    *inode
}

func (r rename) apply(names map[string]*inode) {
	if names[r.from] == r.inode {
		delete(names, r.from)
	}
	if r.to != "" {
		names[r.to] = r.inode
	}
}

// New returns an empty disk. Its sectors are of 512 bytes, or for every fifth seed of 4,096.
func New(seed uint64) *Disk {
	d := &Disk{random: rand.New(rand.NewPCG(seed, 0)), sector: 512, names: map[string]*inode{}, durableNames: map[string]*inode{}}
	if seed%5 == 4 {
		d.sector = 4096
	}
	return d
}

func (d *Disk) locked(change func()) {
	d.lock.Lock()
	defer d.lock.Unlock()
	change()
}

// KillAt kills the process during its nth operation from now, counting from 1 those that write or sync.
// That one takes effect wholly, partly or not at all. An n of 0 calls the kill off.
func (d *Disk) KillAt(n int) { d.locked(func() { d.killAt = d.operations + n }) }

// FailAt makes the nth operation from now fail with EIO, and the process lives on.
func (d *Disk) FailAt(n int) { d.locked(func() { d.failAt = d.operations + n }) }

// SetFull makes whatever needs room fail with ENOSPC, or work again.
func (d *Disk) SetFull(full bool) { d.locked(func() { d.full = full }) }

// Dead says whether the kill has happened.
func (d *Disk) Dead() (dead bool) {
	d.locked(func() { dead = d.dead })
	return dead
}

// Operations counts the writes and syncs so far.
func (d *Disk) Operations() (n int) {
	d.locked(func() { n = d.operations })
	return n
}

// Restart ends the process, as kill -9 does. What it did not sync stays visible, and a later PowerCut may still take it.
func (d *Disk) Restart() { d.locked(d.restart) }

func (d *Disk) restart() {
	d.dead, d.killAt, d.failAt = false, 0, 0
	d.process++
}

// PowerCut is a Restart in which each unsynced write lands, vanishes or tears, over what the file held before,
// and each unsynced commit or change to the directory lands or vanishes.
func (d *Disk) PowerCut() {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.restart()
	for _, r := range d.renames {
		if d.coin() {
			r.apply(d.durableNames)
		}
	}
	d.names, d.renames = maps.Clone(d.durableNames), nil
	for _, name := range slices.Sorted(maps.Keys(d.names)) {
		d.names[name].cutPower(d.random, d.sector)
	}
	if d.records.unsynced && d.coin() {
		d.records.rollBack()
	}
	d.records.sync()
}

// Bytes returns a file's content, not a copy: changing it damages the file.
func (d *Disk) Bytes(name string) (content []byte) {
	d.locked(func() {
		if n := d.names[name]; n != nil {
			content = n.data
		}
	})
	return content
}

func (d *Disk) coin() bool { return d.random.IntN(2) == 0 }

// read runs an operation that changes nothing.
func (d *Disk) read(process int, do func() error) error {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.dead || process != anyProcess && process != d.process {
		return ErrKilled
	}
	return do()
}

const anyProcess = -1

// write runs an operation that can be killed or fail. It calls do with the error that
// the operation will return, for do to choose how much happens all the same.
func (d *Disk) write(process int, needsRoom bool, do func(fault error)) error {
	return d.read(process, func() (fault error) {
		switch d.operations++; {
		case d.operations == d.killAt:
			d.dead, fault = true, ErrKilled
		case d.operations == d.failAt:
			fault = syscall.EIO
		case d.full && needsRoom:
			fault = syscall.ENOSPC
		}
		do(fault)
		return fault
	})
}

// happens decides the fate of an operation that is all or nothing.
func (d *Disk) happens(fault error) bool {
	return fault == nil || errors.Is(fault, ErrKilled) && d.coin()
}

func (d *Disk) lookUp(name string) (n *inode, process int, err error) {
	err = d.read(anyProcess, func() error {
		if n, process = d.names[name], d.process; n == nil {
			return fs.ErrNotExist
		}
		return nil
	})
	return n, process, err
}

func (d *Disk) change(r rename) error {
	return d.write(anyProcess, false, func(fault error) {
		if d.happens(fault) {
			r.apply(d.names)
			d.renames = append(d.renames, r)
		}
	})
}

// List implements snapshots.Disk.
func (d *Disk) List() (names []string, err error) {
	err = d.read(anyProcess, func() error {
		names = slices.Sorted(maps.Keys(d.names))
		return nil
	})
	return names, err
}

// Open implements snapshots.Disk.
func (d *Disk) Open(name string) (snapshots.File, error) {
	n, process, err := d.lookUp(name)
	if errors.Is(err, fs.ErrNotExist) {
		n = new(inode)
		err = d.change(rename{to: name, inode: n})
	}
	if err != nil {
		return nil, err
	}
	return &file{d, process, n}, nil
}

// Rename implements snapshots.Disk.
func (d *Disk) Rename(from, to string) error {
	n, _, err := d.lookUp(from)
	if err != nil {
		return err
	}
	return d.change(rename{from, to, n})
}

// Remove implements snapshots.Disk.
func (d *Disk) Remove(name string) error { return d.Rename(name, "") }

// Sync implements snapshots.Disk.
func (d *Disk) Sync() error {
	return d.write(anyProcess, false, func(fault error) {
		if d.happens(fault) {
			d.durableNames, d.renames = maps.Clone(d.names), nil
		}
	})
}

// Room implements snapshots.Disk. This one fills up without warning.
func (d *Disk) Room() (free, total int64) { return math.MaxInt64, math.MaxInt64 }

// Close implements snapshots.Disk. The disk can be opened again.
func (d *Disk) Close() error { return nil }
