package main

import (
	"github.com/spf13/cobra"

	"weir/configs"
)

const defaultConfig = "/etc/weir/weir.yaml"

// configFlag adds --config to a command.
func configFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("config", "c", defaultConfig, "the config `file`: YAML, TOML or JSON")
}

// stateDirFlag adds the flag for the key state_dir.
func stateDirFlag(cmd *cobra.Command) {
	cmd.Flags().String("state-dir", "", "the state `directory`, in place of state_dir and $WEIR_STATE_DIR")
}

// agentKeyFlags adds the flags for the keys that tell two agents on one machine apart.
// configs finds each by its name.
func agentKeyFlags(cmd *cobra.Command) {
	stateDirFlag(cmd)
	cmd.Flags().String("mqtt-url", "", "the broker's `URL`, in place of mqtt.url and $WEIR_MQTT_URL")
	cmd.Flags().String("status-listen", "", "the status page's `address`, or off, in place of status.listen and $WEIR_STATUS_LISTEN")
}

// loadConfig layers the files, the environment and the command's flags.
func loadConfig(cmd *cobra.Command, path string, purpose configs.Purpose) (*configs.Config, error) {
	return configs.LoadWithFlags(path, purpose, cmd.Flags())
}
