package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"weir/internal/buildinfo"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Name this build",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flavour, architecture := "slim", runtime.GOARCH
			if slices.Contains(strings.Split(buildinfo.Setting("-tags"), ","), "full") {
				flavour = "full"
			}
			if architecture == "arm" {
				architecture += "v" + buildinfo.Setting("GOARM")
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "weir %s (%s, %s/%s, %s)\n", buildinfo.Version(), flavour, runtime.GOOS, architecture, runtime.Version())
			return err
		},
	}
}
