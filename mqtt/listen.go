package mqtt

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
)

const listenSizeLimit = 1 << 20

var errEnough = errors.New("heard enough")

// Listen shows visit the messages on filters until it returns false or ctx ends, which is no error.
// It uses a throw-away session, so a running agent is not disturbed. Very large messages are left out.
func Listen(ctx context.Context, c Spec, filters []string, visit func(topic, payload []byte, retained bool) (more bool)) error {
	c.ClientID = "weir-" + rand.Text()[:12]
	var (
		conn     *connection
		visiting sync.Mutex // so that no visit outlasts Listen
	)
	conn, err := connect(ctx, connectOptions{Spec: c, section: "mqtt.", cleanSession: true, wantsRetained: true, sizeLimit: listenSizeLimit,
		deliver: func(ctx context.Context, p *Publish) {
			visiting.Lock()
			defer visiting.Unlock()
			if ctx.Err() != nil {
				return
			}
			if p.wantsAck() {
				conn.tap.acknowledge(nil, []uint16{p.ID}, nil)
			}
			if p.Size == len(p.Payload) && !visit(p.Topic, p.Payload, p.Retained) {
				conn.end(errEnough)
			}
		}})
	if err != nil {
		return fmt.Errorf("cannot connect to the broker: %w", err)
	}
	close(conn.accepted)
	if _, err = conn.subscribe(filters, nil); err == nil {
		<-conn.ctx.Done()
		err = context.Cause(conn.ctx)
	}
	conn.close()
	visiting.Lock()
	defer visiting.Unlock()
	if ctx.Err() == nil && !errors.Is(context.Cause(conn.ctx), errEnough) {
		return err
	}
	return nil
}
