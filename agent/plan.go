package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"weir/configs"
	"weir/internal/zone"
	"weir/pipeline"
	"weir/snapshots"
	"weir/status"
)

// planPath is where a running agent says what an edit would do, on its Unix socket.
const planPath = "/plan"

// PlanEdit says, in lines of text, what cfg would do to the stored state, through the agent if one is running.
// It changes nothing. Without a state, or the permission to read it, it says nothing.
func PlanEdit(ctx context.Context, cfg *configs.Config) (string, error) {
	plan, err := planWhileStopped(cfg)
	if errors.Is(err, snapshots.ErrLocked) {
		plan, err = planWhileRunning(ctx, cfg)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return "", nil
	}
	return plan, err
}

func planWhileStopped(cfg *configs.Config) (string, error) {
	log := slog.New(slog.DiscardHandler)
	store, err := snapshots.Look(cfg.StateDir, snapshots.Options{OutboxMax: int64(cfg.Outbox.MaxSize), Log: log})
	if err != nil {
		return "", err
	}
	defer store.Close()
	a, stored, err := recoverAgent(cfg, partsOn(store, cfg, log))
	if err != nil || !stored {
		return "", err
	}
	return a.PlanEdit(cfg)
}

func planWhileRunning(ctx context.Context, cfg *configs.Config) (string, error) {
	text, err := json.Marshal(settingsOf(cfg, Identity{}, ""))
	if err != nil {
		return "", err
	}
	body, err := status.NewClient(cfg.StateDir).Get(ctx, planPath+"?"+url.Values{"settings": {string(text)}}.Encode())
	if err != nil {
		return "", err
	}
	defer body.Close()
	plan, err := io.ReadAll(body)
	return string(plan), err
}

func (r *runner) servePlan(w http.ResponseWriter, request *http.Request) {
	var next settings
	var plan string
	var planErr error
	err := json.Unmarshal([]byte(request.FormValue("settings")), &next)
	if err == nil {
		next.Zone = zone.Machine() // as a reload would find it, in this process's environment
		err = r.ask(request.Context(), func() { plan, planErr = r.plan(next) })
	}
	if err = errors.Join(err, planErr); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	_, _ = io.WriteString(w, plan) // the client notices
}

// PlanEdit says what Reconfigure would do to the stored state, and changes nothing.
func (a *Agent) PlanEdit(cfg *configs.Config) (string, error) {
	return a.plan(settingsOf(cfg, a.settings.Identity, a.settings.Origin))
}

func (a *Agent) plan(next settings) (string, error) {
	next.succeed(&a.settings)
	spec, err := next.graph()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, change := range a.graph.Plan(spec) {
		lines = append(lines, describeChange(change))
	}
	for _, edit := range a.Store.Outbox().PlanEdit(next.Queues) {
		lines = append(lines, describeQueueEdit(edit))
	}
	var plan strings.Builder
	for _, line := range lines {
		plan.WriteString("  " + status.Printable(line) + "\n")
	}
	return plan.String(), nil
}

func describeChange(c pipeline.Change) string {
	var subject string
	switch {
	case c.Was == nil:
		return fmt.Sprintf("pipeline %q is new, and starts empty", c.Is.Name)
	case c.Is == nil:
		subject = fmt.Sprintf("pipeline %q is removed, and", c.Was.Name)
	case c.Was.Name != c.Is.Name:
		subject = fmt.Sprintf("pipeline %q is renamed to %q, and", c.Was.Name, c.Is.Name)
	default:
		subject = fmt.Sprintf("pipeline %q", c.Is.Name)
	}
	var kept, lost, clauses []string
	note := func(f pipeline.Fate, what string) {
		switch f {
		case pipeline.Kept:
			kept = append(kept, what)
		case pipeline.Ended:
			lost = append(lost, what)
		case pipeline.HasNone:
		}
	}
	if windows := counted(c.OpenWindows, "open window"); c.Windows == pipeline.Ended {
		clauses = append(clauses, "emits its "+windows+" early")
	} else {
		note(c.Windows, "its "+windows)
	}
	note(c.History, "its history")
	note(c.Meters, "its meters' last values")
	if c.AlarmsKept > 0 {
		note(pipeline.Kept, "the state of "+counted(int64(c.AlarmsKept), "alarm"))
	}
	if c.AlarmsEnded > 0 {
		note(pipeline.Ended, "the state of "+counted(int64(c.AlarmsEnded), "alarm"))
	}
	if lost != nil {
		clauses = append(clauses, "loses "+listed(lost))
	}
	if kept != nil {
		clauses = append(clauses, "keeps "+listed(kept))
	}
	if clauses == nil {
		clauses = append(clauses, "has nothing to lose")
	}
	if c.Is != nil && c.Is.Measurement != c.Was.Measurement {
		clauses = append(clauses, fmt.Sprintf("new points go to the measurement %q, and those in %q are finished there", c.Is.Measurement, c.Was.Measurement))
	}
	return subject + " " + strings.Join(clauses, "; ")
}

func describeQueueEdit(e snapshots.QueueEdit) string {
	results := counted(int64(e.Results), "waiting result")
	switch {
	case e.From == nil:
		return fmt.Sprintf("upstream %q is new, and gets the results made from then on", e.To.Name)
	case e.To == nil && e.Results == 0:
		return fmt.Sprintf("upstream %q is removed, and has no waiting results", e.From.Name)
	case e.To == nil:
		return fmt.Sprintf("upstream %q is removed; weir keeps its %s until `weir outbox` moves or drops them", e.From.Name, results)
	}
	text := fmt.Sprintf("upstream %q keeps its %s", e.To.Name, results)
	if e.From.Name != e.To.Name {
		text = fmt.Sprintf("upstream %q takes over from %q, with its %s", e.To.Name, e.From.Name, results)
	}
	switch {
	case e.Results == 0:
	case e.To.Writes == snapshots.Merges && e.From.Writes != snapshots.Merges:
		text += "; they are set aside, as a hub takes only accumulators"
	case e.From.Address != e.To.Address && e.From.Address != "":
		text += "; they go to the new place"
	}
	return text
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func listed(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
