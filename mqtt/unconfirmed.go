package mqtt

import "slices"

// unconfirmed lists, in the order that they came, the messages whose acknowledgements the broker may not have read.
//
// It is for brokers that resend without the DUP flag. There an id that comes again could also be
// a new message's, so only the very messages of this list are taken for repeats, each of them once.
type unconfirmed struct {
	list []awaited
	old  int // how many of them, from the first, came on an earlier connection
}

type awaited struct {
	receipt
	endsBatch bool // its acknowledgement was the last of a write
	resent    bool // on this connection
}

func (u *unconfirmed) connected() {
	u.old = len(u.list)
	for i := range u.list {
		u.list[i].resent = false
	}
}

func (u *unconfirmed) add(r receipt) {
	if len(u.list) == idHorizon {
		u.drop(idHorizon / 2)
	}
	u.list = append(u.list, awaited{receipt: r})
}

func (u *unconfirmed) drop(count int) {
	u.list = slices.Delete(u.list, 0, count)
	u.old = max(u.old-count, 0)
}

func (u *unconfirmed) index(id uint16) int {
	return slices.IndexFunc(u.list, func(a awaited) bool { return a.id == id })
}

// confirm drops the messages up to the one with that id.
func (u *unconfirmed) confirm(id uint16) { u.drop(u.index(id) + 1) }

func (u *unconfirmed) endBatch(id uint16) {
	if i := u.index(id); i >= 0 {
		u.list[i].endsBatch = true
	}
}

// startsBatch reports whether r is an old message that is the first of a write of acknowledgements, or of a run of ids.
// A resend starts at such a message, and a random id has next to no chance of being one's.
func (u *unconfirmed) startsBatch(r receipt) bool {
	i := u.index(r.id)
	if i < 0 || i >= u.old || u.list[i].receipt != r {
		return false
	}
	if i == 0 {
		return true
	}
	before := u.list[i-1]
	return before.endsBatch || before.hash == 0 || before.id != r.id-1
}

// claim reports whether r is an old message that has not yet been resent, and notes that it now has.
func (u *unconfirmed) claim(r receipt) bool {
	i := slices.IndexFunc(u.list[:u.old], func(a awaited) bool { return a.receipt == r && !a.resent })
	if i >= 0 {
		u.list[i].resent = true
	}
	return i >= 0
}

// hasNew reports whether r first came on this connection.
func (u *unconfirmed) hasNew(r receipt) bool {
	return slices.ContainsFunc(u.list[u.old:], func(a awaited) bool { return a.receipt == r })
}
