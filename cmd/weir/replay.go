package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"weir/agent"
	"weir/configs"
	"weir/internal/recording"
	"weir/results"
	"weir/status"
	"weir/stream"
)

// lineOverhead is how many times the size of its payload a recording's line may be, once escaped.
const lineOverhead = 8

const encodingUsage = "the character encoding of a file that is not UTF-8, such as windows-1252"

type replayFlags struct {
	config  *string
	output  string
	send    bool
	partial bool
	options recording.Options
	plain   stream.Result
}

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay RECORDING",
		Short: "Run a recording through the pipelines",
		Long: "Run a recording through the pipelines, and print the results. It touches no state.\n\n" +
			"RECORDING is the output of mosquitto_sub -v or -F %j, JSON lines, or a CSV file with a header; - is standard input.",
		Args: cobra.ExactArgs(1),
	}
	f := replayFlags{config: configFlag(cmd)}
	cmd.Flags().StringVarP(&f.output, "output", "o", "table", "the results' `format`: table, json or line")
	cmd.Flags().BoolVar(&f.send, "send", false, "backfill the upstreams; results are then printed only if --output is given")
	cmd.Flags().BoolVar(&f.partial, "partial", false, "with --send, also send the windows that the recording may hold only part of")
	cmd.Flags().Var(&f.options.Decimal, "decimal", "the decimal mark of a CSV file, where its numbers do not tell")
	cmd.Flags().Var(&f.options.Encoding, "encoding", encodingUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return f.replay(cmd, args[0]) }
	return cmd
}

func (f *replayFlags) replay(cmd *cobra.Command, name string) error {
	printer, err := results.NewPrinter(cmd.OutOrStdout(), f.output)
	if err != nil {
		return usageError{err}
	}
	if f.partial && !f.send {
		return usageError{errors.New("--partial says what is sent; add --send")}
	}
	purpose := configs.ForReplay
	if f.send {
		purpose = configs.ForBackfill
	}
	cfg, err := loadConfig(cmd, *f.config, purpose)
	if err != nil {
		return err
	}
	input := os.Stdin
	if name != "-" {
		if input, err = os.Open(name); err != nil {
			return err
		}
		defer input.Close()
	}
	f.options.MaxLine, f.options.Pipelines = int(min(cfg.Limits.MessageSize*lineOverhead, 1<<30)), cfg.Pipelines
	progress := showProgress(input)
	reader := recording.NewReader(flushingReader{progress, printer}, name, f.options)
	for i := range cfg.Pipelines {
		if t := &cfg.Pipelines[i].Time; t.Field != "" {
			t.Zone = cmp.Or(t.Zone, reader.Zone())
		}
	}
	printing := !f.send || cmd.Flags().Changed("output")
	problems := problemPrinter{w: cmd.ErrOrStderr(), file: name}
	var backfills backfills
	trial, err := agent.NewTrial(cfg, agent.Watch{Problem: problems.print, Result: func(r *stream.Result) error {
		if err := backfills.add(r); err != nil {
			return err
		}
		if printing {
			return printer.Print(f.shown(r))
		}
		return nil
	}})
	if err == nil && f.send {
		err = backfills.open(cmd, cfg, trial, f.partial)
	}
	if err != nil {
		return err
	}
	trial.OnlyDated = f.send
	err = errors.Join(trial.Replay(reader), printer.Flush())
	progress.clear()
	err = errors.Join(err, backfills.close())
	summary := trial.Summary()
	printSummary(cmd.ErrOrStderr(), trial)
	undated := trial.Undated()
	if undated > 0 && f.send {
		err = errors.Join(err, fmt.Errorf("%s not sent, for want of a time; set time.field, or record with mosquitto_sub -F %%j", counted(undated, "reading")))
	}
	err = errors.Join(err, backfills.reportHeld(cmd.ErrOrStderr()))
	switch {
	case err != nil:
		return err
	case undated > 0:
		fmt.Fprintf(cmd.ErrOrStderr(), "%s got the present time, as the recording has no arrival times; mosquitto_sub -F %%j records them\n", counted(undated, "reading"))
	case summary.Decoded == 0 && summary.Received+summary.Unreadable > 0:
		return errors.New("no reading was found; compare the pipelines' topic and format with the recording, or let `weir init` write them")
	}
	return nil
}

// shown leaves out of JSON what only places a result among a gateway's points, so that it is the same on any machine.
func (f *replayFlags) shown(r *stream.Result) *stream.Result {
	if f.output != "json" {
		return r
	}
	f.plain = *r
	f.plain.Tags, f.plain.Point, f.plain.Revision = nil, r.Start, 0
	return &f.plain
}

// flushingReader prints the results so far before it waits for more input, which may be a live pipe.
type flushingReader struct {
	io.Reader
	printer *results.Printer
}

func (r flushingReader) Read(b []byte) (int, error) {
	if err := r.printer.Flush(); err != nil {
		return 0, err
	}
	return r.Reader.Read(b)
}

// problemsShown is how many bad lines are named; the summary counts them all.
const problemsShown = 20

type problemPrinter struct {
	w     io.Writer
	file  string
	shown int
}

func (p *problemPrinter) print(line int, topic string, reason error) {
	p.shown++
	if p.shown > problemsShown {
		return
	}
	if line > 0 {
		fmt.Fprintf(p.w, "%s:%d: ", p.file, line)
	}
	if topic != "" {
		fmt.Fprintf(p.w, "%q: ", topic)
	}
	fmt.Fprintln(p.w, status.Printable(reason.Error()))
}
