package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"weir/configs"
)

func presetCommand() *cobra.Command {
	var names []string
	for _, preset := range configs.Presets() {
		names = append(names, preset.Name)
	}
	return &cobra.Command{
		Use:   "preset [NAME]",
		Short: "List the known device families, or print the settings that one stands for",
		Long: "A pipeline with preset: NAME has the keys that this prints. Its own keys override them:\n" +
			"a mapping key by key, and a list as a whole. null removes one.",
		Example:   "  weir preset\n  weir preset tasmota",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
				for _, preset := range configs.Presets() {
					fmt.Fprintf(table, "%s\t%s\n", preset.Name, preset.Summary)
				}
				return table.Flush()
			}
			preset, err := configs.FindPreset(args[0])
			if err != nil {
				return usageError{err}
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), preset.YAML)
			return err
		},
	}
}
