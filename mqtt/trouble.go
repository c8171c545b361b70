package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

const (
	// A connection that lasts this long shows that the broker is not throwing weir off.
	lasting = 10 * time.Second
	// So many that did not last, in a row, suggest a takeover. Only version 5 names one.
	briefInARow = 4
	// A rival that is also weir comes back within this time.
	rivalReturns = 2 * longestTakeoverPause
)

// trouble is what is wrong with a session. A new connection does not by itself cure every fault.
type trouble struct {
	rival        error         // another client has the client id, or may have
	rivalGone    time.Duration // how long a connection must last to show otherwise
	connection   error
	subscription error
	since        time.Duration
	brief        int // connections in a row that did not last
}

func (t *trouble) gravest() error { return cmp.Or(t.rival, t.connection, t.subscription) }

func (t *trouble) set(fault *error, err error, now time.Duration) {
	if t.gravest() == nil {
		t.since = now
	}
	*fault = err
}

// lasted notes that the connection is of that age.
func (t *trouble) lasted(age time.Duration) {
	if age >= lasting {
		t.brief = 0
	}
	if age >= t.rivalGone {
		t.rival = nil
	}
}

// lost notes why a connection ended or, unless it was accepted, could not be made. It returns the error to log.
func (t *trouble) lost(err error, accepted bool, clientID string, now time.Duration) error {
	const fix = "so each gets only some of the readings; give each its own mqtt.client_id, and never copy a state directory"
	t.set(&t.connection, err, now)
	switch {
	case !accepted:
		t.rival, t.brief = nil, 0
	case errors.Is(err, errNoSuback):
		t.subscription = err
	case codeOf(err) == takenOver:
		t.rival, t.rivalGone = fmt.Errorf("another client has taken over the client id %q, %s", clientID, fix), rivalReturns
	case codeOf(err) == 0:
		t.brief++
		if t.brief >= briefInARow {
			t.rivalGone = lasting
			t.rival = fmt.Errorf("%d connections in a row ended within seconds (%w). Unless the network is at fault, "+
				"another client is taking over the client id %q, %s", t.brief, err, clientID, fix)
		}
	}
	return t.gravest()
}
