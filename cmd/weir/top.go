package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"weir/status"
)

const (
	// The alternate screen, with no cursor, and with long lines cut rather than wrapped.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	// quitKeys are q, Ctrl-C and Ctrl-D.
	quitKeys = "qQ\x03\x04"
	// rateSpan is how many snapshots a rate is taken over, as light traffic comes in steps.
	rateSpan = 5
)

func topCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "top", Short: "Watch the running agent's rates and devices; q quits", Args: cobra.NoArgs}
	connect := agentFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		keyboard := int(os.Stdin.Fd())
		if !term.IsTerminal(keyboard) || !term.IsTerminal(int(os.Stdout.Fd())) {
			return usageError{errors.New("top needs a terminal: use `ssh -t`, or `weir status` in a script")}
		}
		client, err := connect()
		if err != nil {
			return err
		}
		if _, err := client.Snapshot(cmd.Context()); err != nil {
			return err
		}
		before, err := term.MakeRaw(keyboard)
		if err != nil {
			return err
		}
		ctx, quit := untilStopped(cmd)
		defer quit()
		go awaitQuitKey(quit)
		fmt.Print(enterScreen)
		watch(ctx, client)
		fmt.Print(leaveScreen)
		return term.Restore(keyboard, before)
	}
	return cmd
}

func awaitQuitKey(quit func()) {
	defer quit()
	var typed [16]byte
	for {
		if n, err := os.Stdin.Read(typed[:]); err != nil || bytes.ContainsAny(typed[:n], quitKeys) {
			return
		}
	}
}

// watch draws once a second, through restarts of the agent, until ctx ends.
func watch(ctx context.Context, client *status.Client) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	var past []*status.Snapshot
	var o status.Overview
	for round := 0; ctx.Err() == nil; round++ {
		width, height := terminalSize()
		var err error
		// A pass over all devices costs the agent more than the rest does.
		if o.Devices == nil || round%3 == 0 {
			o.Devices, err = client.Devices(ctx, height)
		}
		if err == nil {
			o.Snapshot, err = client.Snapshot(ctx)
		}
		if err != nil {
			past = nil
			draw(err.Error()+"\nStill trying; q quits.", height)
		} else {
			past = append(past[max(0, len(past)-rateSpan):], o.Snapshot)
			draw(o.Text(width, past[0]), height)
		}
		select {
		case <-ctx.Done():
		case <-resized:
		case <-time.After(time.Second):
		}
	}
}

// draw overwrites the screen in place, which does not flicker as clearing it would.
func draw(text string, height int) {
	lines := strings.Split(text, "\n")
	frame := "\x1b[H\x1b[2K" + strings.Join(lines[:min(len(lines), height)], "\r\n\x1b[2K")
	if len(lines) < height {
		frame += "\r\n\x1b[J"
	}
	fmt.Print(frame)
}
