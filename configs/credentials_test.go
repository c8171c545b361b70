package configs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/configs"
)

func TestACredentialStandsInForItsSource(t *testing.T) {
	etc, credentials := t.TempDir(), t.TempDir()
	t.Setenv("CREDENTIALS_DIRECTORY", credentials)
	for name, text := range map[string]string{"filled": "\ufeff\r\nhunter2\r\n  \r\n", "blank": "\n"} {
		if err := os.WriteFile(filepath.Join(credentials, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"filled":                              "hunter2",
		filepath.Join(etc, "filled"):          "hunter2",
		filepath.Join(etc, "other", "filled"): "cannot be read",
		"blank":                               "restart weir",
	} {
		text := fmt.Sprintf("mqtt: {username: u, password_file: %q}\npipelines: [{name: p, topic: a, window: {type: none}}]", path)
		cfg, err := configs.Parse(filepath.Join(etc, "weir.yaml"), []byte(text), configs.ForRun)
		if err == nil && string(cfg.MQTT.Password) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}
