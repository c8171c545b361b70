package status

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/netutil"
)

// maxConnections bounds the memory that onlookers can take.
const maxConnections = 64

// A Listener serves a handler over TCP, behind the guards.
type Listener struct {
	Address string // with the port that the kernel chose, if it was 0
	server  *http.Server
}

// Listen serves handler until Close. Without a token, it refuses any address but loopback.
func Listen(address, token string, handler http.Handler, log *slog.Logger) (*Listener, error) {
	tcp, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("status.listen: %w; write it as 127.0.0.1:9476, or off", err)
	}
	if token == "" && !tcp.IP.IsLoopback() {
		return nil, fmt.Errorf("status.listen: other machines can reach %s; set status.token_file, or listen on 127.0.0.1", address)
	}
	listener, err := net.ListenTCP("tcp", tcp)
	if err != nil {
		return nil, fmt.Errorf("status.listen: %w; choose another address, or off", err)
	}
	l := &Listener{Address: listener.Addr().String(), server: &http.Server{
		Handler:        guard(token, handler),
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   2 * scanTime,
		IdleTimeout:    20 * time.Second,
		MaxHeaderBytes: 16 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}
	go l.server.Serve(netutil.LimitListener(listener, maxConnections)) //nolint:errcheck // it ends with Close
	return l, nil
}

// Close frees the address and drops every connection.
func (l *Listener) Close() error { return l.server.Close() }

// guard asks for the token if there is one. Otherwise it asks for a loopback Host, which
// keeps out a foreign page whose name has been pointed at 127.0.0.1.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case token != "" && !carries(r, token):
			w.Header().Set("WWW-Authenticate", `Basic realm="weir", charset="UTF-8"`)
			http.Error(w, "give status.token as a bearer token, or as the password of any user", http.StatusUnauthorized)
		case token == "" && !isLoopback(r.Host):
			http.Error(w, "foreign Host header: use localhost or 127.0.0.1, or set status.token_file", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func carries(r *http.Request, token string) bool {
	_, given, _ := r.BasicAuth()
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = bearer
	}
	// Hashes are of equal length, so the time taken does not tell the token's.
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
