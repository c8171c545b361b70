package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"weir/configs"
	"weir/flinksql/export"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export --flink-sql PIPELINE",
		Short: "Print a pipeline as a Flink SQL script",
		Long: "Print the source table, watermark and query that run a pipeline on Apache Flink.\n\n" +
			"Comments at the top say where Flink differs. A pipeline whose results Flink SQL cannot give is refused.",
		Example: "  weir export --flink-sql env > env.sql\n  weir export --flink-sql plugs --forwarded --fields power,voltage",
		Args:    cobra.NoArgs,
	}
	var options export.Options
	config := configFlag(cmd)
	name := cmd.Flags().String("flink-sql", "", "the `pipeline` to print")
	cmd.Flags().StringSliceVar(&options.Fields, "fields", nil, "the `names` of the fields, if the pipeline lists none")
	cmd.Flags().BoolVar(&options.Forwarded, "forwarded", false, "read what weir has decoded, in place of the devices' own messages")
	_ = cmd.MarkFlagRequired("flink-sql")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadConfig(cmd, *config, configs.ForReplay)
		if err != nil {
			return err
		}
		var names []string
		for _, p := range cfg.Pipelines {
			names = append(names, p.Name)
		}
		if !slices.Contains(names, *name) {
			return usageError{fmt.Errorf("%s has no pipeline %q; use one of %q", *config, *name, names)}
		}
		script, err := export.Script(cfg.Pipelines, *name, options)
		if err != nil {
			return err
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), script)
		return err
	}
	return cmd
}
