package source

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// play gives a script's messages to s, and returns those that it counts. A word is a payload, with its evidence
// after a colon. "|" is a reconnection, "stop" a confirmed clean stop, and "later" a minute. Payloads
// that start with n have only a sequence number, and those that start with x have no stamp.
func play(s *Stamps, script string) string {
	evidence := map[string]Resend{"backlog": InBacklog, "rollback": RolledBack, "dup": Marked, "copy": Copy}
	var counted []string
	now, reconnected := time.Hour, true
	for word := range strings.FieldsSeq(script) {
		switch word {
		case "|":
			reconnected = true
		case "stop":
			s.Settle(now)
			reconnected = true
		case "later":
			now += time.Minute
		default:
			payload, sign, _ := strings.Cut(word, ":")
			m := &Message{Payload: []byte(payload), Resend: evidence[strings.TrimSuffix(sign, "+twin")], Overlapped: strings.HasSuffix(sign, "twin"), Reconnected: reconnected}
			m.Digest, reconnected = m.Hash(), false
			if s.Repeats(m, now) {
				continue
			}
			stamp, special := map[byte]Stamp{'n': Sequence, 'x': Unstamped}[payload[0]]
			if !special {
				stamp = OwnTime
			}
			s.Add(m, stamp, now)
			counted = append(counted, payload)
		}
	}
	return strings.Join(counted, " ")
}

func TestAStampedMessageIsDroppedOnlyWithEvidence(t *testing.T) {
	stuck := strings.Repeat("a ", mostPulses+1)
	for _, tc := range []struct{ name, script, want string }{
		{"three pulses are three", "a a a", "a a a"},
		{"and so they are after a reconnection in step", "a | a a", "a a a"},
		{"a backlog repeats, in any order", "a b | b:backlog c:backlog a:backlog", "a b c"},
		{"pulses in a backlog", "| a:backlog a:backlog a:backlog", "a a a"},
		{"each counted pulse accounts for one repeat", "a | a:dup a:dup a:dup", "a a a"},
		{"a resend on a live link", "a a later a:dup a:dup", "a a"},
		{"a resend of a resend", "a | a:dup b:dup later a:dup b:dup b:copy", "a b"},
		{"a copy for a second filter", "a a:twin b:twin", "a b"},
		{"and one in a backlog", "| a:backlog a:backlog+twin", "a"},
		{"a message with no stamp", "x | x:dup", "x x"},
		{"a sequence number", "n1 n2 | n2:backlog n3:backlog", "n1 n2 n3"},
		{"one that comes round", "n1 n2 n1 | n2:backlog", "n1 n2 n1 n2"},
		{"a clock that has stopped", stuck + "| a:backlog", stuck + "a"},
		{"pulses on both sides of a clean stop", "a stop a:dup a:backlog", "a a a"},
		{"a rollback after a clean stop", "a later b stop a:backlog b:backlog", "a b"},
		{"one that the ids show", "a stop a:rollback", "a"},
	} {
		if got := play(new(Stamps), tc.script); got != tc.want {
			t.Errorf("%s: counted %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestStampsReachAsFarAsStatedThroughCheckpoints(t *testing.T) {
	const total, batch = StampsKept + 10_000, 7_000
	disk := map[string][]byte{}
	restored := func() *Stamps {
		s := new(Stamps)
		_ = s.Restore(func(key []byte, visit func([]byte)) error {
			visit(disk[string(key)])
			return nil
		})
		return s
	}
	s := restored()
	for i := range total {
		s.Add(message(i, NotResent), OwnTime, 0)
		if i%batch != 0 && i != total-1 {
			continue
		}
		written := 0
		s.Save(func(key, value []byte) {
			disk[string(key)] = append([]byte(nil), value...)
			written += len(value)
		})
		if most := (batch + 2*pageStamps) * stampBytes; written > most {
			t.Fatalf("a checkpoint wrote %d bytes, and needs %d at most", written, most)
		}
		s = restored()
	}
	for i := range total + 1000 {
		if inReach := i >= total-StampsKept && i < total; s.Repeats(message(i, RolledBack), 0) != inReach {
			t.Fatalf("message %d of %d: known = %v", i, total, !inReach)
		}
	}
}

func TestWhatACheckpointIsLentStaysAsItWas(t *testing.T) {
	var s Stamps
	add := func(from, to int) {
		for i := from; i < to; i++ {
			s.Add(message(i, NotResent), OwnTime, 0)
		}
	}
	add(0, StampsKept+pageStamps/2)
	var lent, copies [][]byte
	s.Save(func(_, value []byte) { lent, copies = append(lent, value), append(copies, bytes.Clone(value)) })
	add(StampsKept+pageStamps/2, StampsKept+3*pageStamps)
	if !slices.EqualFunc(lent, copies, bytes.Equal) {
		t.Error("later stamps have changed a page that the checkpoint has")
	}
	if !s.holds(message(StampsKept+pageStamps, NotResent).Digest, s.oldest()) {
		t.Error("a stamp that came during the checkpoint is not known")
	}
}

func message(i int, resend Resend) *Message {
	m := &Message{Payload: fmt.Append(nil, i), Resend: resend, Reconnected: i == 0}
	m.Digest = m.Hash()
	return m
}
