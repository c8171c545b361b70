package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// SocketName is the agent's Unix socket, in its state directory.
const SocketName = "weir.sock"

// maxSocketPath is the longest path that every kernel takes for a socket.
const maxSocketPath = 103

// withSocketPath calls use with a path to the socket that is short enough, however deep dir lies.
func withSocketPath(dir string, use func(path string) error) error {
	path, err := filepath.Abs(filepath.Join(dir, SocketName))
	if err != nil {
		return err
	}
	if len(path) <= maxSocketPath {
		return use(path)
	}
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer handle.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", handle.Fd(), SocketName))
}

// ListenSocket opens the socket for its owner alone. The caller must hold the state's lock,
// because a socket that is already there is taken to be a dead agent's.
func ListenSocket(stateDir string) (net.Listener, error) {
	s := socket{path: filepath.Join(stateDir, SocketName)}
	if err := os.Remove(s.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err := withSocketPath(stateDir, func(path string) (err error) {
		s.UnixListener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", s.path, err)
	}
	s.SetUnlinkOnClose(false) // the short path means nothing by then
	if err := os.Chmod(s.path, 0o600); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

type socket struct {
	*net.UnixListener
	path string
}

func (s socket) Close() error {
	err := s.UnixListener.Close()
	if err == nil {
		os.Remove(s.path)
	}
	return err
}

// ErrNotRunning means that no agent listens in the state directory.
var ErrNotRunning = errors.New("weir is not running")

// A Client asks a running agent through its socket.
type Client struct {
	dir  string
	http http.Client
}

// NewClient connects only when it is asked something.
func NewClient(stateDir string) *Client {
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = withSocketPath(stateDir, func(path string) (err error) {
			conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
			return err
		})
		return conn, err
	}
	return &Client{dir: stateDir, http: http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}
}

// Get returns the body of a successful answer.
func (c *Client) Get(ctx context.Context, path string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost"+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return nil, fmt.Errorf("%w with state_dir %s; start it, or give the --config that it runs with", ErrNotRunning, c.dir)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("no permission to ask the agent in %s; use sudo, or run as the agent's user", c.dir)
	case err != nil:
		return nil, fmt.Errorf("ask the agent in %s: %w", c.dir, errors.Unwrap(err))
	case response.StatusCode != http.StatusOK:
		defer response.Body.Close()
		why, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		return nil, errors.New(Printable(strings.TrimSpace(string(why))))
	}
	return response.Body, nil
}

// Overview is what `weir status` shows.
type Overview struct {
	*Snapshot
	Devices *DeviceList `json:"devices"`
}

// Snapshot returns the figures, problems and advice that need no pass over the devices.
func (c *Client) Snapshot(ctx context.Context) (*Snapshot, error) {
	return ask[Snapshot](ctx, c, "/api/status")
}

// Devices returns the first few devices, those in trouble first.
func (c *Client) Devices(ctx context.Context, limit int) (*DeviceList, error) {
	return ask[DeviceList](ctx, c, "/api/devices?limit="+strconv.Itoa(min(limit, maxListed)))
}

// Device returns what is known of the devices with this name or label.
func (c *Client) Device(ctx context.Context, name string) (*DeviceReport, error) {
	return ask[DeviceReport](ctx, c, "/api/device?name="+url.QueryEscape(name))
}

func ask[T Answer](ctx context.Context, c *Client, path string) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, scanTime+answerTime)
	defer cancel()
	body, err := c.Get(ctx, path)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	answer := new(T)
	if err := json.NewDecoder(body).Decode(answer); err != nil {
		return nil, fmt.Errorf("read the agent's answer: %w", err)
	}
	return answer, nil
}
