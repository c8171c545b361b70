package agent

import (
	"context"
	"log/slog"
	"reflect"
	"slices"

	"weir/configs"
	"weir/snapshots"
	"weir/upstream"
)

// sender is one upstream's goroutine.
type sender struct {
	*upstream.Sender
	config configs.Upstream
	cancel context.CancelFunc
	done   chan struct{}
}

type senders []*sender

// update makes the senders match wanted. One whose settings are unchanged is not disturbed.
func (all *senders) update(wanted []configs.Upstream, outbox *snapshots.Outbox, log *slog.Logger) error {
	*all = slices.DeleteFunc(*all, func(s *sender) bool {
		if slices.ContainsFunc(wanted, func(u configs.Upstream) bool { return reflect.DeepEqual(u, s.config) }) {
			return false
		}
		s.cancel()
		<-s.done
		s.Close()
		return true
	})
	for _, u := range wanted {
		if all.named(u.Name) != nil {
			continue
		}
		made, err := upstream.NewSender(u.Spec(), outbox.Queue(u.Name), log)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(context.Background())
		s := &sender{Sender: made, config: u, cancel: cancel, done: make(chan struct{})}
		go func() {
			defer close(s.done)
			s.Run(ctx)
		}()
		*all = append(*all, s)
	}
	return nil
}

func (all senders) named(name string) *sender {
	if i := slices.IndexFunc(all, func(s *sender) bool { return s.config.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}
