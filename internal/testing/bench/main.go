// Command bench measures weir, and optionally Telegraf and eKuiper, against a real broker.
//
// It needs Linux. docs/performance.md describes the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"
)

// A bench holds the settings of one invocation, and what it has measured.
type bench struct {
	weir, telegraf, ekuiper string
	dir                     string
	runs                    int
	duration                time.Duration
	only                    *regexp.Regexp
	report                  report
	onDevice                bool
	mountOptions            string
	referenceCPU            []float64 // of each run so far, in µs a reading
	failed                  bool
}

type scenario struct {
	name, about string
	run         func(*bench)
}

var scenarios = []scenario{
	{"reference", "1,000 devices, 10,000 readings/s; also the latency from a closing reading to the request", (*bench).reference},
	{"quiet", "100 devices, 100 readings/s", (*bench).quiet},
	{"idle", "what is written once the site falls silent", (*bench).idle},
	{"flash-stock", "100 readings/s on stock mosquitto: bytes that reach an ext4 device (needs root)", (*bench).flashStock},
	{"flash-quiet", "the same, with the recommended broker settings", (*bench).flashQuiet},
	{"flash-sparse", "the same, for 10 devices once a minute", (*bench).flashSparse},
	{"15k", "10,000, 15,000 and 30,000 devices, 10,000 readings/s", (*bench).someDevices},
	{"100k", "100,000 devices, 10,000 readings/s, so that each reading closes a window", (*bench).manyDevices},
	{"100k-hourly", "the same, with hourly windows", (*bench).manyDevicesHourly},
	{"restart", "a kill and a restart with 100,000 devices", (*bench).restart},
	{"pause", "the longest pause of the intake, while 100,000 devices are listed", (*bench).pause},
	{"one-topic", "50 pipelines on one topic", (*bench).pipelinesOnOneTopic},
	{"own-topics", "50 pipelines on topics of their own", (*bench).pipelinesOnOwnTopics},
	{"alarms", "three alarms on each device, beside the reference job", (*bench).alarms},
	{"silence", "a silence alarm on 100,000 devices that are well, beside none", (*bench).silence},
	{"lookup", "a lookup of 100,000 rows, beside the reference job", (*bench).lookup},
	{"oee", "the OEE recipe, beside the reference job", (*bench).oee},
	{"million", "1,000,000 devices under memory_limit: 64MiB", (*bench).million},
	{"drain", "a backlog in the broker, beside a subscriber that only acknowledges", (*bench).drain},
	{"stock", "5,000 readings/s through mosquitto's stock limits", (*bench).stock},
	{"slow-sync", "the highest rate when each sync takes 20 ms longer (needs strace)", (*bench).slowSync},
	{"replay", "weir replay beside encoding/json, on one core", (*bench).replay},
	{"sliding", "a 1 h window sliding by 1 s beside a tumbling one", (*bench).sliding},
	{"wide", "each feature through run and replay, at a usual size and ten times that", (*bench).wide},
	{"upstreams", "each upstream, and a full outbox, likewise", (*bench).upstreams},
	{"commands", "the short commands, likewise", (*bench).commands},
	{"soak", "device churn and outages", (*bench).soak},
}

func main() {
	b := &bench{only: regexp.MustCompile("")}
	flag.StringVar(&b.weir, "weir", "bin/weir", "the weir binary")
	flag.StringVar(&b.telegraf, "telegraf", "", "a Telegraf binary; its job is read from $WEIR_SHARED/peers")
	flag.StringVar(&b.ekuiper, "ekuiper", "", "a kuiperd binary; its job is read from $WEIR_SHARED/peers")
	flag.StringVar(&b.dir, "dir", ".tools/bench", "where state is kept; its disk is the one measured")
	flag.BoolVar(&b.onDevice, "device", false, "count bytes at an ext4 loop device, and not as the program hands them over (needs root)")
	flag.StringVar(&b.mountOptions, "mount", "noatime", "the `options` that the loop device is mounted with")
	flag.IntVar(&b.runs, "runs", 3, "runs of each program (the flash scenarios, wide and those after it make one)")
	flag.DurationVar(&b.duration, "duration", 0, "length of the traffic (default: each scenario's own)")
	flag.TextVar(b.only, "only", regexp.MustCompile(""), "wide: the features whose names match this `regexp`")
	chart := flag.String("svg", "", "write a chart of the comparisons to this `file`")
	flag.Usage = printUsage
	flag.Parse()

	chosen, err := choose(flag.Args())
	tooShort := b.duration != 0 && b.duration < time.Second
	if err == nil && (b.runs < 1 || tooShort) {
		err = fmt.Errorf("-runs must be at least 1, and -duration at least 1s")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	for _, s := range chosen {
		fmt.Printf("\n## %s: %s\n\n", s.name, s.about)
		b.report.begin(s.name)
		s.run(b)
		b.report.print(os.Stdout)
	}
	if *chart != "" {
		b.attempt("chart", func(t *trial) { t.must(os.WriteFile(*chart, b.report.chart(), 0o644)) })
	}
	if b.failed {
		fmt.Fprintln(os.Stderr, "bench: some runs FAILED, and their figures are left out")
		os.Exit(1)
	}
}

func choose(names []string) ([]scenario, error) {
	if len(names) == 0 {
		return scenarios[:1], nil
	}
	var chosen []scenario
	for _, name := range names {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no scenario is named %q; flags come first, and -help lists the scenarios", name)
		}
		chosen = append(chosen, scenarios[i])
	}
	return chosen, nil
}

func printUsage() {
	fmt.Fprintln(os.Stderr, "Usage: bench [flags] [scenario...]\n\nScenarios (the first is the default):")
	for _, s := range scenarios {
		fmt.Fprintf(os.Stderr, "  %-12s %s\n", s.name, s.about)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

// length is -duration, or the scenario's own.
func (b *bench) length(usual time.Duration) time.Duration {
	if b.duration != 0 {
		return b.duration
	}
	return usual
}
