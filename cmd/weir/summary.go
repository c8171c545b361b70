package main

import (
	"fmt"
	"io"
	"strings"

	"weir/agent"
	"weir/pipeline"
	"weir/status"
	"weir/stream"
)

type tally struct {
	count uint64
	what  string
}

// nonzero lists the tallies that are worth a mention, each after a comma.
func nonzero(tallies ...tally) string {
	var text strings.Builder
	for _, t := range tallies {
		if t.count > 0 {
			fmt.Fprintf(&text, ", %d %s", t.count, t.what)
		}
	}
	return text.String()
}

// counted gives a number and its noun.
func counted(n uint64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func printSummary(w io.Writer, trial *agent.Trial) {
	printMessageCounts(w, trial)
	for _, p := range trial.Summary().Pipelines {
		var firings uint64
		for _, n := range p.Firings {
			firings += n
		}
		fmt.Fprintf(w, "%s; %s%s\n", readingCounts(p), counted(firings, "result"), nonzero(tally{p.Firings[stream.Late], "of them late"}))
		if p.Episodes > 0 {
			fmt.Fprintf(w, "  alarms were raised %s\n", counted(p.Episodes, "time"))
		}
		printSkips(w, trial, p)
	}
}

func printMessageCounts(w io.Writer, trial *agent.Trial) {
	s := trial.Summary()
	fmt.Fprintf(w, "messages: %d read, %d decoded%s\n", s.Received, s.Decoded, nonzero(
		tally{s.Refused, "refused"},
		tally{s.Unmatched, fmt.Sprintf("on no pipeline's topic (such as %q)", trial.FirstUnmatched())},
		tally{s.Retained, "retained"},
		tally{s.Ignored - s.Unmatched - s.Retained, "with no reading"},
		tally{s.Unreadable, "unreadable and skipped"}))
}

func readingCounts(p pipeline.Stats) string {
	return fmt.Sprintf("%s: %s counted%s", p.Name, counted(p.Counted, "reading"), nonzero(
		tally{p.TooLate, "too late"},
		tally{p.Intake.Filtered, "filtered"},
		tally{p.Duplicates, "repeated"},
		tally{p.Refused, "refused"},
		tally{p.Intake.TimeFallbacks, "with no usable time"}))
}

func printSkips(w io.Writer, trial *agent.Trial, p pipeline.Stats) {
	for _, skip := range p.Skips {
		where := ""
		if line := trial.FirstLine(p.Name, skip); line > 0 {
			where = fmt.Sprint(", first on line ", line)
		}
		fmt.Fprintf(w, "  skipped %q %s%s: %s\n", skip.Name, counted(skip.Count, "time"), where, skip.Reason)
	}
	for _, finding := range p.Valueless {
		fmt.Fprintln(w, " ", status.Printable(finding))
	}
	if p.Unlisted != "" {
		fmt.Fprintln(w, " ", status.Printable(p.Unlisted))
	}
}
