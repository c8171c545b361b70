// Command weir-demo shows weir at work on a simulated fleet. It needs nothing installed, and leaves nothing behind.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"weir/internal/demo"
)

func main() {
	duration := flag.Duration("duration", 0, "stop after this long, such as 30s (default: at Ctrl-C)")
	output := flag.String("output", "table", "how results are written: table, json or line")
	flag.Parse()
	if flag.NArg() > 0 || *duration < 0 || !slices.Contains([]string{"table", "json", "line"}, *output) {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*duration, *output); err != nil {
		fmt.Fprintln(os.Stderr, "weir-demo:", err)
		os.Exit(1)
	}
}

func run(duration time.Duration, output string) error {
	// With SIGPIPE caught, a closed pipe, as after "| head", still removes the temporary state.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	if duration > 0 {
		defer time.AfterFunc(duration, stop).Stop()
	}
	return demo.Run(ctx, output, os.Stderr)
}
