package agent

import (
	"errors"
	"io"
	"log/slog"
	"net/http"

	"weir/configs"
)

// SavepointPath is where a running agent serves its state, on its Unix socket.
const SavepointPath = "/savepoint"

// Export writes the state of an agent that is not running as a savepoint. It connects to nothing,
// and leaves the stored pipelines as they are, whatever cfg says.
func Export(cfg *configs.Config, w io.Writer, log *slog.Logger) (err error) {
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
	if err := a.Checkpoint(); err != nil {
		return err
	}
	return a.Store.Export(w)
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
	if err := r.Store.Export(w); err != nil {
		r.Log.Error("cannot export a savepoint", "error", err)
		panic(http.ErrAbortHandler) // the client must not take what it has for a whole file
	}
}
