package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"weir/internal/buildinfo"
)

const manualEnd = `.SH FILES
.TP
.I /etc/weir/weir.yaml
The config.
.TP
.I /var/lib/weir
The state: open windows, and results that are not yet delivered.
.TP
.I /usr/share/doc/weir
The full manual, and examples.
.SH EXIT STATUS
0 when done, 1 on failure, 2 for a bad command line or config.
.SH SEE ALSO
.BR mosquitto.conf (5),
.BR systemctl (1)
`

// manualCommand writes the roff itself: cobra's generator would link a Markdown engine into the agent.
func manualCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "manual", Short: "Print the man page", Args: cobra.NoArgs, Hidden: true}
	date := cmd.Flags().String("date", "", "the page's date (default: today)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var page strings.Builder
		fmt.Fprintf(&page, ".TH WEIR 1 %s \"weir %s\"\n.nh\n.ad l\n.SH NAME\nweir \\- %s\n", cmp.Or(*date, time.Now().Format(time.DateOnly)), buildinfo.Version(), roff(cmd.Root().Short))
		page.WriteString(".SH SYNOPSIS\n.B weir\n.I command\n.RI [ flags ]\n.SH COMMANDS\n")
		describeCommands(&page, cmd.Root())
		_, err := io.WriteString(cmd.OutOrStdout(), page.String()+manualEnd)
		return err
	}
	return cmd
}

func describeCommands(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(page, ".SS %s\n%s\n", roff(cmd.UseLine()), roff(strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+"."))))
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(f)
			name := "--" + f.Name
			if f.Shorthand != "" {
				name = "-" + f.Shorthand + ", " + name
			}
			if f.DefValue != "" && f.DefValue != "false" && f.DefValue != "[]" {
				usage += " (default " + f.DefValue + ")"
			}
			fmt.Fprintf(page, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(name), roff(value), roff(usage))
		})
		if cmd.Name() != "completion" { // its four shells' instructions are longer than the rest of the page
			describeCommands(page, cmd)
		}
	}
}

// roff keeps text from being read as requests or escapes.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n.", "\n\\&.").Replace(text)
}
