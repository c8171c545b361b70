package main

import (
	"github.com/spf13/cobra"

	"weir/agent"
	"weir/configs"
)

func outboxCommand() *cobra.Command {
	cmd := outboxAction("outbox", "List the results that wait or were set aside; the agent may be running", 0,
		func([]string) agent.OutboxCommand { return agent.OutboxCommand{Verb: agent.ListOutbox} })
	var waitingToo bool
	drop := outboxAction("drop UPSTREAM", "Drop its results that are set aside or held, or all if it was removed", 1,
		func(args []string) agent.OutboxCommand {
			return agent.OutboxCommand{Verb: agent.DropResults, Upstream: args[0], WaitingToo: waitingToo}
		})
	drop.Flags().BoolVar(&waitingToo, "waiting", false, "also drop those that are waiting to be sent")
	cmd.AddCommand(
		outboxAction("show UPSTREAM", "Print its results as lines of JSON, with the reason for each that was set aside", 1,
			func(args []string) agent.OutboxCommand {
				return agent.OutboxCommand{Verb: agent.ShowResults, Upstream: args[0]}
			}),
		outboxAction("retry UPSTREAM", "Send again its results that are set aside or held", 1,
			func(args []string) agent.OutboxCommand {
				return agent.OutboxCommand{Verb: agent.MoveResults, Upstream: args[0], To: args[0]}
			}),
		outboxAction("move FROM TO", "Give all of one upstream's results to another", 2,
			func(args []string) agent.OutboxCommand {
				return agent.OutboxCommand{Verb: agent.MoveResults, Upstream: args[0], To: args[1]}
			}),
		drop,
	)
	return cmd
}

func outboxAction(use, help string, arguments int, command func(args []string) agent.OutboxCommand) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: help, Args: cobra.ExactArgs(arguments)}
	path := configFlag(cmd)
	stateDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(cmd, *path, configs.ForReplay)
		if err != nil {
			return err
		}
		return command(args).Run(cmd.Context(), cfg, cmd.OutOrStdout(), newLog())
	}
	return cmd
}
