package main

import (
	"fmt"
	"io"
	"strings"

	"weir/agent"
	"weir/results"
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

func printSummary(w io.Writer, s agent.Summary) {
	fmt.Fprintf(w, "messages: %d read, %d decoded%s\n", s.Received, s.Decoded, nonzero(
		tally{s.Refused, "refused"},
		tally{s.Unmatched, "on no pipeline's topic"},
		tally{s.Retained, "retained"},
		tally{s.Ignored - s.Unmatched - s.Retained, "with no reading"},
		tally{s.Unreadable, "lines skipped"}))
	for _, p := range s.Pipelines {
		var firings uint64
		for _, n := range p.Firings {
			firings += n
		}
		fmt.Fprintf(w, "%s: %d readings counted%s; %d results%s\n", p.Name, p.Counted, nonzero(
			tally{p.TooLate, "too late"},
			tally{p.Intake.Filtered, "filtered"},
			tally{p.Duplicates, "duplicates"},
			tally{p.Refused, "refused"},
			tally{p.Intake.TimeFallbacks, "with no usable time, stamped on arrival"},
		), firings, nonzero(tally{p.Firings[results.Late], "of them late"}))
		for _, skip := range p.Skips {
			fmt.Fprintf(w, "  skipped %q %d times: %s\n", skip.Name, skip.Count, skip.Reason)
		}
	}
}
