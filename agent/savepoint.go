package agent

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"

	"weir/configs"
)

// SavepointPath is where a running agent serves its state, on its Unix socket.
const SavepointPath = "/savepoint"

// Export writes the state of an agent that is not running as a savepoint.
func Export(cfg *configs.Config, w io.Writer, log *slog.Logger) error {
	return whileStopped(cfg, log, func(a *Agent) error {
		if err := a.Checkpoint(); err != nil {
			return err
		}
		return a.Store.Export(w)
	})
}

// whileStopped recovers the state for act, or fails with snapshots.ErrLocked if an agent is running.
// It connects to nothing, and leaves the stored pipelines and upstreams as they are, whatever cfg says.
func whileStopped(cfg *configs.Config, log *slog.Logger, act func(*Agent) error) (err error) {
	if _, err := os.Stat(cfg.StateDir); err != nil {
		return fmt.Errorf("%w; check state_dir", err)
	}
	parts, err := openParts(cfg, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, parts.Store.Close()) }()
	a, stored, err := recoverAgent(cfg, parts)
	if err != nil {
		return err
	}
	if !stored {
		return errors.New(cfg.StateDir + " holds no state; check state_dir")
	}
	return act(a)
}

func (r *runner) serveSavepoint(w http.ResponseWriter, request *http.Request) {
	var saveErr error
	err := r.ask(request.Context(), func() {
		r.awaitCheckpoint()
		saveErr = r.Checkpoint()
	})
	if err = errors.Join(err, saveErr); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	if err := r.Store.ExportRunning(w); err != nil {
		r.Log.Error("cannot export a savepoint", "error", err)
		panic(http.ErrAbortHandler) // the client must not take what it has for a whole file
	}
}
