package upstream

import (
	"context"
	"net/http"
	"slices"
	"time"
)

const (
	// storedWithin is how long VictoriaMetrics may keep in memory alone what it has acknowledged, with room to spare.
	storedWithin = 12 * time.Second
	// mostUnconfirmed bounds the compressed batches that are kept meanwhile.
	mostUnconfirmed = 8 << 20
)

// A resender writes to a server that acknowledges before it stores. It keeps each batch until the server has
// answered on the same connection storedWithin later. If the connection breaks first, it sends the batch again.
type resender struct {
	*endpoint
	now func() time.Time

	unconfirmed []acknowledgedBatch // oldest first
	size        int
	broken      bool // unconfirmed must be sent again
	closed      bool // the server ended the last connection in good order, so a new one means nothing
}

type acknowledgedBatch struct {
	body []byte
	at   time.Time
}

func (s *resender) Write(ctx context.Context, batch []byte) error {
	body := s.pack(batch)
	if err := s.post(ctx, body); err != nil {
		return err
	}
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	if len(batch) > 0 {
		s.unconfirmed, s.size = append(s.unconfirmed, acknowledgedBatch{body, s.now()}), s.size+len(body)
	}
	return nil
}

// confirm makes an empty write, if there is anything to learn from one.
func (s *resender) confirm(ctx context.Context) (doubted bool, err error) {
	if len(s.unconfirmed) == 0 {
		return false, nil
	}
	doubted = s.broken
	return doubted, s.Write(ctx, nil)
}

func (s *resender) post(ctx context.Context, body []byte) error {
	r, err := s.exchange(ctx, http.MethodPost, s.url, body)
	newConnection := !r.reused && !s.closed
	proxyLostIt := r.status >= http.StatusBadGateway
	s.broken, s.closed = s.broken || err != nil || newConnection || proxyLostIt, r.closed
	if err != nil {
		return err
	}
	return s.judge(r)
}

// catchUp follows an answer. It sends again what may have been lost, or else forgets what cannot have been.
func (s *resender) catchUp(ctx context.Context) error {
	if s.broken {
		for i, b := range s.unconfirmed {
			if err := s.post(ctx, b.body); err != nil && !asFailure(err).blamesResults() {
				return err
			}
			s.unconfirmed[i].at = s.now()
		}
		s.broken = false
	}
	s.unconfirmed = slices.DeleteFunc(s.unconfirmed, func(b acknowledgedBatch) bool {
		done := s.now().Sub(b.at) >= storedWithin || s.size > mostUnconfirmed
		if done {
			s.size -= len(b.body)
		}
		return done
	})
	return nil
}
