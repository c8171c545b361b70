package boltfile

import (
	"bytes"
	"io"
	"os"
)

const maxDepth = 32

// findings say what is wrong with a file.
type findings struct {
	badPages   int  // in the tree, so that records may be lost with them
	badRecords int  // other than bulk
	badAccount bool // some page is neither in use nor free, or is both
	kept       int
	free       pageSet
	pages      uint64 // in use or free
}

// usable says that bbolt can work on the file.
func (f findings) usable() bool { return f.badPages == 0 && !f.badAccount }
func (f findings) sound() bool  { return f.usable() && f.badRecords == 0 }

// keeper is given the sound records. A doubtful one may be outdated, and its key may come again.
type keeper func(key, value []byte, stamp uint32, doubtful bool) error

type inspector struct {
	findings
	file io.ReaderAt
	size int64
	bulk byte
	keep keeper
	err  error // keep's

	walked, used  pageSet
	levels        [maxDepth]page
	lastKey       []byte
	trustedStamps func(stamp uint32) bool // set while reading pages that may be free
}

// inspect checks every page and record that the file's last commit has. With a keeper it also salvages.
func inspect(path string, bulk byte, keep keeper) (findings, error) {
	file, err := os.Open(path)
	if err != nil {
		return findings{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return findings{}, err
	}
	in := &inspector{file: file, size: info.Size(), bulk: bulk, keep: keep}
	in.run()
	return in.findings, in.err
}

func (in *inspector) run() {
	newest, ok := readMeta(in.file, 0)
	older, olderOK := readMeta(in.file, 1)
	if olderOK && (!ok || older.transaction > newest.transaction) {
		newest, ok, older, olderOK = older, true, newest, ok
	}
	in.pages = uint64(in.size / pageSize)
	if ok {
		in.badAccount = in.pages < newest.pages
		in.pages = min(in.pages, newest.pages)
	}
	in.walked, in.used = newPageSet(in.pages), newPageSet(in.pages)

	if !ok || !in.walkRoot(newest.root) {
		in.badPages++
	}
	var free pageSet
	if ok {
		free = in.readFreelist(newest.freelist)
	}
	for id := uint64(2); id < in.pages; id++ {
		if free == nil || free.has(id) == in.used.has(id) {
			in.badAccount = true
		}
	}
	in.free = free
	if in.badPages == 0 || in.keep == nil {
		return
	}
	if free == nil && olderOK && older.root == newest.root {
		free = in.readFreelist(older.freelist)
	}
	if free == nil {
		// Any page may be an outdated copy now. Only what the last commit wrote is surely current.
		free = newPageSet(in.pages)
		in.trustedStamps = func(stamp uint32) bool { return ok && stamp != 0 && uint32(newest.transaction)-stamp <= 1 }
	}
	in.rescueOrphans(free)
}

func (in *inspector) load(p *page, id uint64) bool {
	return id >= 2 && id < in.pages && p.load(in.file, int64(id)*pageSize, pageSize, in.size)
}

// claim loads a page of one of these kinds, and marks it as in use.
func (in *inspector) claim(p *page, id uint64, kinds uint16) bool {
	if !in.load(p, id) || p.id != id || p.kind&kinds == 0 || p.kind&(p.kind-1) != 0 || id+p.overflow >= in.pages {
		return false
	}
	for i := id; i <= id+p.overflow; i++ {
		in.badAccount = in.badAccount || in.used.has(i)
		in.used.add(i)
	}
	return true
}

// readFreelist returns nil if the list is damaged.
func (in *inspector) readFreelist(id uint64) pageSet {
	p := &in.levels[0]
	if !in.claim(p, id, freelistPage) {
		return nil
	}
	start, count := int64(pageHeaderSize), p.count
	if count == 0xffff {
		start, count = start+8, int64(native.Uint64(p.head[start:]))
	}
	if count < 0 || count > p.size {
		return nil
	}
	ids := p.bytes(start, 8*count)
	if ids == nil {
		return nil
	}
	free := newPageSet(in.pages)
	for last := uint64(1); len(ids) > 0; ids = ids[8:] {
		id := native.Uint64(ids)
		if id <= last {
			return nil
		}
		last = id
		if id < in.pages {
			free.add(id)
		} else {
			in.badAccount = true
		}
	}
	return free
}

// walkRoot goes through the page that lists the buckets, of which there is one.
func (in *inspector) walkRoot(id uint64) bool {
	root, inline := &in.levels[0], &in.levels[1]
	if !in.claim(root, id, leafPage) || root.count != 1 || !root.packed() {
		return false
	}
	e, _ := root.element(0, false)
	entry := root.bytes(e.start, e.keySize+e.valueSize)
	if e.flags != bucketFlag || e.valueSize < bucketSize || entry == nil || !bytes.Equal(entry[:e.keySize], bucketName) {
		return false
	}
	in.walked.add(id)
	if top := native.Uint64(entry[e.keySize:]); top != 0 {
		in.walk(top, nil, 1)
		return true
	}
	if !inline.load(in.file, root.offset+e.start+e.keySize+bucketSize, e.valueSize-bucketSize, in.size) {
		return false
	}
	in.readLeaf(inline, false)
	return inline.id == 0 && inline.kind == leafPage && inline.overflow == 0 && inline.packed() &&
		(inline.count > 0 || inline.size == pageHeaderSize)
}

// walk goes through a subtree, whose first key its parent gives.
func (in *inspector) walk(id uint64, first []byte, depth int) {
	if depth == maxDepth || id >= in.pages || in.walked.has(id) {
		in.badPages++
		return
	}
	p := &in.levels[depth]
	if !in.claim(p, id, branchPage|leafPage) || p.count == 0 {
		in.badPages++
		return
	}
	// A pointer gone astray may lead to an outdated page, so that is left for rescueOrphans to judge.
	if e, ok := p.element(0, p.kind == branchPage); !ok || first != nil && !bytes.Equal(first, p.bytes(e.start, e.keySize)) {
		in.badPages++
		return
	}
	in.walked.add(id)
	if !p.packed() {
		in.badPages++
	}
	if p.kind == leafPage {
		in.readLeaf(p, false)
		return
	}
	for i := int64(0); i < p.count && in.err == nil; i++ {
		if e, ok := p.element(i, true); ok {
			in.walk(e.child, p.bytes(e.start, e.keySize), depth+1)
		}
	}
}

func (in *inspector) readLeaf(p *page, orphan bool) {
	for i := int64(0); i < p.count && in.err == nil; i++ {
		e, ok := p.element(i, false)
		var key []byte
		if ok {
			key = p.bytes(e.start, e.keySize)
		}
		if !orphan && (key == nil || e.flags != 0 || bytes.Compare(key, in.lastKey) <= 0) {
			in.badPages++
		}
		if key != nil {
			in.lastKey = append(in.lastKey[:0], key...)
			in.readRecord(p, e, orphan)
		}
	}
}

func (in *inspector) readRecord(p *page, e element, orphan bool) {
	key := in.lastKey
	bulk := key[0] == in.bulk
	if bulk && in.keep == nil && e.valueSize > pageSize {
		return
	}
	stored := p.bytes(e.start+e.keySize, e.valueSize)
	value, sound := unseal(key, stored)
	switch {
	case !sound && !orphan && (!bulk || e.valueSize <= pageSize):
		// A small one may not be bulk at all, but a record with a damaged key.
		in.badRecords++
	case !sound:
	case in.trustedStamps != nil && !bulk && !in.trustedStamps(stampOf(stored)):
	default:
		in.kept++
		if in.keep != nil {
			in.err = in.keep(key, value, stampOf(stored), orphan)
		}
	}
}

// rescueOrphans reads the leaves that are not free, yet that the damaged tree did not lead to.
func (in *inspector) rescueOrphans(free pageSet) {
	p := &in.levels[0]
	for id := uint64(2); id < in.pages && in.err == nil; id++ {
		if free.has(id) || in.walked.has(id) || !in.load(p, id) {
			continue
		}
		// One of the two may be the damage. The checksums have the last word.
		if p.id == id && p.kind != branchPage && p.kind != freelistPage || p.kind == leafPage {
			in.readLeaf(p, true)
		}
	}
}
