package mqtt

import "weir/source"

// widestWindow is the most messages that any broker sends ahead of a resend: NATS's 1,024.
// A connection whose first id is further on than that has picked it at random.
const widestWindow = 1024

// redelivery tells the messages that a broker sends again from new ones, as far as packet ids can.
//
// It calls a message a repeat only on a broker whose ids are known to tell. For the others it gives
// its evidence, and the agent drops the message if it carries its own time and has been counted.
type redelivery struct {
	saved
	off bool // by the config

	connection struct {
		isNew     bool                  // the broker had no session
		begun     bool                  // a message with an id has come
		pastOld   bool                  // and one that was not a repeat
		resending bool                  // the start of a resend among random ids has come
		ids       [lastID/64 + 1]uint64 // a bit for each id that has come
	}
	skipped   uint64 // ids that mosquitto gave to messages which it then dropped
	rollbacks uint64
}

func (d *redelivery) connected(isNew bool) {
	c := &d.connection
	c.isNew, c.begun, c.pastOld, c.resending = isNew, false, false, false
	clear(c.ids[:])
	d.unconfirmed.connected()
}

func (d *redelivery) cameOnThisConnection(id uint16) bool {
	return d.connection.ids[id/64]&(1<<(id%64)) != 0
}

// judge reports whether p has been taken before. If that is not sure, it notes p and sets its evidence of a resend.
func (d *redelivery) judge(p *Publish) (repeat bool) {
	if p.Dup && !d.habits.has(setsDup) {
		d.learn(d.habits | setsDup)
	}
	if p.Unnumbered {
		if !d.connection.pastOld {
			d.connection.pastOld = true
			d.raiseDoubt(source.InBacklog)
		}
		p.Resend = d.evidence(p)
		return false
	}
	r := receiptOf(p)
	if !d.connection.begun {
		d.connection.begun = true
		d.learn(d.habitsAfterFirstID(p))
	}
	if !d.off && d.isRepeat(r, p.Dup) {
		d.learn(d.habits | keepsIDs)
		return true
	}
	sentTwiceHere := p.Dup && d.receipts.has(r) && d.cameOnThisConnection(r.id)
	d.take(r, p.Dup)
	p.Resend = d.evidence(p)
	if sentTwiceHere && !d.off {
		p.Resend = source.Copy
	}
	return false
}

func (d *redelivery) habitsAfterFirstID(p *Publish) habits {
	h := d.habits &^ unusedSession
	if p.ID == 1 {
		atTheWrap := h.has(continuesIDs) && d.receipts.skipped(p.ID) < widestWindow
		explained := d.receipts.empty() || atTheWrap || d.trusts(p.ID) || h.has(randomIDs)
		if explained {
			return h
		}
		return h&^continuesIDs | restartsIDs
	}
	leapt := !d.receipts.behind(p.ID) && d.receipts.skipped(p.ID) > widestWindow
	if d.receipts.empty() {
		leapt = d.habits.has(unusedSession) && (d.connection.isNew || p.ID > widestWindow+1)
	}
	if leapt && !p.Dup {
		h |= randomIDs
	}
	return h&^restartsIDs | continuesIDs
}

// trusts reports whether a message that has this id and a known hash is the known message. Every
// broker that reuses its ids begins again with 1, so 1 is trusted only as the id after the last.
func (d *redelivery) trusts(id uint16) bool {
	if id != 1 || d.habits.has(isMosquitto) {
		return d.habits.idsTell()
	}
	return d.habits.idsTell() && d.habits.has(continuesIDs) && d.receipts.wrapped()
}

func (d *redelivery) isRepeat(r receipt, dup bool) bool {
	switch {
	case r.hash == 0:
		return false
	case dup:
		return d.receipts.has(r) && d.trusts(r.id)
	case len(d.unconfirmed.list) == 0:
		return false
	case d.habits.has(randomIDs):
		return d.isRepeatAmongRandomIDs(r)
	}
	return !d.connection.pastOld && d.trusts(r.id) && d.unconfirmed.claim(r)
}

// isRepeatAmongRandomIDs is for aedes, which mixes new messages into its resends. It may also
// send a message twice under one id, if that was published just as weir connected.
func (d *redelivery) isRepeatAmongRandomIDs(r receipt) bool {
	c := &d.connection
	if d.cameOnThisConnection(r.id) && d.unconfirmed.hasNew(r) {
		return true
	}
	if c.pastOld && r.id == d.receipts.newest+1 {
		return false // the new ids have run into the old
	}
	c.resending = c.resending || d.unconfirmed.startsBatch(r)
	return c.resending && d.unconfirmed.claim(r)
}

// take notes a message that is not known to be a repeat, and what its id says of the broker.
func (d *redelivery) take(r receipt, dup bool) {
	c, table := &d.connection, &d.receipts
	behind := table.behind(r.id)
	if !c.pastOld {
		inStep := !table.empty() && table.skipped(r.id) == 0 && d.habits.idsTell()
		c.pastOld = true
		if !inStep {
			d.raiseDoubt(source.InBacklog)
		}
	}
	switch {
	case !behind:
		if !table.empty() && d.habits.has(isMosquitto) {
			d.skipped += uint64(table.skipped(r.id))
		}
		d.addReceipt(r)
		if table.full() && d.habits.has(reusesIDs) {
			d.learn(d.habits &^ reusesIDs)
		}
	case d.mayBeLate(r, dup):
		d.addLateReceipt(r)
	default:
		d.wentBack(r.id, dup)
		d.addReceipt(r)
	}
	c.ids[r.id/64] |= 1 << (r.id % 64)
}

// mayBeLate reports that a message whose id is behind the newest contradicts no receipt. A resend with no hash cannot.
func (d *redelivery) mayBeLate(r receipt, dup bool) bool {
	idIsFree := d.receipts.at(r.id) == 0
	if dup {
		return d.trusts(r.id) && (idIsFree || r.hash == 0)
	}
	return d.trusts(r.id) && idIsFree && d.receipts.covers(r.id)
}

// wentBack learns from a message whose id is behind the newest.
func (d *redelivery) wentBack(id uint16, dup bool) {
	countsUp := d.habits.has(continuesIDs) && d.habits.idsTell() && !d.habits.has(randomIDs)
	switch {
	case d.habits.has(isMosquitto):
		d.rollbacks++
		d.raiseDoubt(source.RolledBack)
	case d.cameOnThisConnection(id):
		isFreedID := !dup && id <= widestWindow && !d.habits.has(randomIDs)
		if isFreedID {
			d.learn(d.habits | reusesIDs)
		}
	case countsUp:
		d.raiseDoubt(source.RolledBack)
	}
}

func (d *redelivery) raiseDoubt(to source.Resend) { d.setDoubt(max(d.doubt, to)) }

func (d *redelivery) evidence(p *Publish) source.Resend {
	// mosquitto would have resent it under an id that weir knows, so this one was sent and never read.
	neverRead := d.habits.has(isMosquitto) && d.doubt == source.NotResent
	switch {
	case d.off:
		return source.NotResent
	case p.Dup && !neverRead && d.doubt != source.RolledBack:
		return source.Marked
	}
	return d.doubt
}
