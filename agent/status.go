package agent

import (
	"net/http"
	"time"

	"weir/status"
)

// serve answers on the Unix socket in the state directory.
func (r *runner) serve() (statusAddress string, stop func()) {
	listener, err := status.ListenSocket(r.config.StateDir)
	if err != nil {
		r.Log.Error("cannot open the control socket", "error", err)
		return "", func() {}
	}
	mux := http.NewServeMux()
	mux.HandleFunc(SavepointPath, r.serveSavepoint)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return "", func() { server.Close() }
}
