package agent

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"text/tabwriter"
	"time"

	"weir/configs"
	"weir/results"
	"weir/snapshots"
	"weir/status"
)

// outboxPath is where a running agent takes an OutboxCommand, on its Unix socket.
const outboxPath = "/outbox"

// An OutboxVerb is what an operator does with the outbox.
type OutboxVerb string

// The verbs.
const (
	ListOutbox  OutboxVerb = "list"
	ShowResults OutboxVerb = "show"
	MoveResults OutboxVerb = "move" // to their own upstream, to try them again
	DropResults OutboxVerb = "drop"
)

// An OutboxCommand is one use of `weir outbox`.
type OutboxCommand struct {
	Verb       OutboxVerb
	Upstream   string
	To         string // for MoveResults
	WaitingToo bool   // for DropResults
}

// Run carries the command out, through the agent if one is running, and writes its answer to w.
func (c OutboxCommand) Run(ctx context.Context, cfg *configs.Config, w io.Writer, log *slog.Logger) error {
	err := whileStopped(cfg, log, func(a *Agent) error {
		a.Store.Outbox().Publish()
		if c.reads() {
			return c.read(a.Store.Outbox(), w)
		}
		answer, err := a.ChangeOutbox(c)
		if err == nil {
			_, err = io.WriteString(w, answer)
		}
		return err
	})
	if !errors.Is(err, snapshots.ErrLocked) {
		return err
	}
	text, _ := json.Marshal(c) // strings cannot fail
	body, err := status.NewClient(cfg.StateDir).Get(ctx, outboxPath+"?"+url.Values{"command": {string(text)}}.Encode())
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}

func (r *runner) serveOutbox(w http.ResponseWriter, request *http.Request) {
	var c OutboxCommand
	err := json.Unmarshal([]byte(request.FormValue("command")), &c)
	switch {
	case err != nil:
	case c.reads():
		err = c.read(r.Store.Outbox(), w)
	default:
		var answer string
		var changeErr error
		err = r.ask(request.Context(), func() { answer, changeErr = r.ChangeOutbox(c) })
		if err = errors.Join(err, changeErr); err == nil {
			_, err = io.WriteString(w, answer)
		}
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
	}
}

func (c OutboxCommand) reads() bool { return c.Verb == ListOutbox || c.Verb == ShowResults }

// ChangeOutbox moves or drops results, durably, and says what it did.
func (a *Agent) ChangeOutbox(c OutboxCommand) (answer string, err error) {
	var count uint64
	switch outbox := a.Store.Outbox(); c.Verb {
	case MoveResults:
		count, err = outbox.Move(c.Upstream, c.To)
		answer = fmt.Sprintf("results of %s that are now in line for %s: %d\n", c.Upstream, c.To, count)
	case DropResults:
		count, err = outbox.Drop(c.Upstream, c.WaitingToo)
		answer = fmt.Sprintf("results of %s that were dropped: %d\n", c.Upstream, count)
	default:
		err = fmt.Errorf("this weir cannot %q results", c.Verb)
	}
	if err != nil {
		return "", err
	}
	a.Log.Info("the outbox was changed by command", "command", string(c.Verb), "upstream", c.Upstream, "results", count)
	if err := a.commit(); err != nil {
		return "", fmt.Errorf("the change is not on disk yet, and a crash would undo it: %w", err)
	}
	return answer, nil
}

func (c OutboxCommand) read(outbox *snapshots.Outbox, w io.Writer) error {
	if c.Verb == ListOutbox {
		return listOutbox(outbox.Stats(), w)
	}
	out := bufio.NewWriter(w)
	var line []byte
	var writeErr error
	err := outbox.Show(c.Upstream, func(r snapshots.Listed) bool {
		line = fmt.Appendf(line[:0], `{"state":%q,`, r.State)
		if r.Reason != "" {
			reason, _ := json.Marshal(r.Reason) // a string cannot fail
			line = fmt.Appendf(line, `"reason":%s,`, reason)
		}
		line = append(results.AppendJSON(append(line, `"result":`...), r.Result), "}\n"...)
		_, writeErr = out.Write(line)
		return writeErr == nil
	})
	return errors.Join(err, out.Flush())
}

func listOutbox(stats snapshots.OutboxStats, w io.Writer) error {
	var advice bytes.Buffer
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "UPSTREAM\tWAITING\tSET ASIDE\tHELD\tDELIVERED\tDROPPED\tOLDEST WAITING")
	row := func(u snapshots.QueueStats, removed bool) {
		name, oldest := u.Name, "-"
		if removed {
			name += " (removed)"
		}
		if u.Waiting > 0 {
			oldest = u.Oldest.UTC().Format(time.RFC3339)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%s\n", name, u.Waiting, u.Kept, u.Held, u.Delivered, u.Dropped, oldest)
		if why := whyStuck(u, removed); why != "" {
			fmt.Fprintf(&advice, "%s: %s.\n", u.Name, why)
		} else if u.Kept > 0 {
			fmt.Fprintf(&advice, "%s: `weir outbox show %[1]s` says why results were set aside, and `weir outbox retry %[1]s` sends them again.\n", u.Name)
		}
	}
	for _, u := range stats.Upstreams {
		row(u, false)
	}
	for _, u := range stats.Removed {
		row(u, true)
	}
	fmt.Fprintf(table, "\n%.1f MiB of %.1f MiB in use.\n%s", float64(stats.Bytes)/(1<<20), float64(stats.Max)/(1<<20), &advice)
	return table.Flush()
}

// whyStuck says what an upstream's results need of the operator, or nothing.
func whyStuck(u snapshots.QueueStats, removed bool) string {
	switch {
	case removed:
		return fmt.Sprintf("it was removed, and its results (%d) are kept; `weir outbox move %s OTHER` sends them elsewhere, and `weir outbox drop %[2]s` drops them",
			u.Waiting+u.Kept+u.Held, u.Name)
	case u.Held > 0:
		return fmt.Sprintf("a restored savepoint's results (%d) are held; if the gateway ran on after the export, `weir outbox drop %s`, and if not, `weir outbox retry %[2]s`",
			u.Held, u.Name)
	}
	return ""
}
