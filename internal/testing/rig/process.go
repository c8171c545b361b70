package rig

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// A Process is a program that ends with the test, or with the test's process if that is killed.
type Process struct {
	t      T
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Run starts cmd. Whichever of its outputs is not set goes to Log.
func Run(t T, cmd *exec.Cmd) *Process {
	t.Helper()
	p := launch(t, cmd, filepath.Join(tempDir(t), "log"))
	t.Cleanup(p.Kill)
	return p
}

func launch(t T, cmd *exec.Cmd, logPath string) *Process {
	t.Helper()
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(t, err)
	defer log.Close()
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = log
	}
	dieWithParent(cmd)
	p := &Process{t: t, cmd: cmd, log: logPath, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel kills the child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Wait reports the exit code
		}
	}()
	must(t, <-started)
	return p
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit code once the process ends: -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	if !poll(p.Exited) {
		p.t.Fatalf("%s did not exit:\n%s", p.cmd.Path, p.Log())
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop asks the process to save and exit, and waits.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Wait()
}

// Kill ends the process at once, as a crash would.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Log returns what the process has printed.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// A Server is a Process that listens, and that can be started again on the same port and data.
type Server struct {
	*Process
	URL  string
	Addr string // host:port
	Port int
	Dir  string // its data

	t       T
	command []string
	ready   func() bool
}

func newServer(t T, scheme string) *Server {
	t.Helper()
	s := &Server{t: t, Port: FreePort(t), Dir: tempDir(t)}
	s.Addr = net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port))
	s.URL = scheme + "://" + s.Addr
	s.ready = s.accepts
	t.Cleanup(func() {
		if s.Process != nil {
			s.Kill()
		}
	})
	return s
}

// Start runs the server, if it is not running, and waits until it answers.
func (s *Server) Start() {
	s.t.Helper()
	if s.Process != nil && !s.Exited() {
		return
	}
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Dir = s.Dir
	s.Process = launch(s.t, cmd, filepath.Join(s.Dir, "log"))
	if !poll(func() bool { return s.Exited() || s.ready() }) || s.Exited() {
		s.t.Fatalf("%s did not start:\n%s", s.command[0], s.Log())
	}
}

func (s *Server) run(command ...string) *Server {
	s.t.Helper()
	s.command = command
	s.Start()
	return s
}

func (s *Server) accepts() bool {
	conn, err := net.Dial("tcp", s.Addr)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (s *Server) writeFile(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
