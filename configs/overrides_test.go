package configs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"weir/configs"
)

// layered is a main file, an optional drop-in, variables as NAME=value, and a command line.
type layered struct {
	file, dropIn string
	env, args    []string
}

func (l layered) load(t *testing.T, purpose configs.Purpose) (*configs.Config, error) {
	t.Helper()
	t.Chdir(writeFiles(t, map[string]string{
		"etc/weir.yaml": minimal + l.file, "etc/conf.d/a.yaml": l.dropIn, "etc/secret": "from-a-file",
	}))
	for _, entry := range l.env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	flags := new(pflag.FlagSet)
	flags.String("mqtt-url", "", "")
	flags.String("state-dir", "", "")
	if err := flags.Parse(l.args); err != nil {
		t.Fatal(err)
	}
	return configs.LoadWithFlags(filepath.Join("etc", "weir.yaml"), purpose, flags)
}

func TestWhichLayerWins(t *testing.T) {
	const file, dropIn = "mqtt: {url: 'tcp://file:1', username: Me}\n", "mqtt: {url: 'tcp://drop-in:1'}"
	variable := []string{"WEIR_MQTT_URL=tcp://variable:1"}
	broker := func(c *configs.Config) string { return c.MQTT.URL + " " + c.MQTT.Username }
	password := func(c *configs.Config) string { return string(c.MQTT.Password) }
	stateDir := func(c *configs.Config) string { return c.StateDir }
	for _, tc := range []struct {
		name string
		layered
		got  func(*configs.Config) string
		want string
	}{
		{"a drop-in beats the file", layered{file: file, dropIn: dropIn}, broker, "tcp://drop-in:1 Me"},
		{"a variable beats both", layered{file, dropIn, variable, nil}, broker, "tcp://variable:1 Me"},
		{"a flag beats all", layered{file, dropIn, variable, []string{"--mqtt-url=tcp://flag:1"}}, broker, "tcp://flag:1 Me"},
		{"an empty variable is unset", layered{file: file, env: []string{"WEIR_MQTT_URL="}}, broker, "tcp://file:1 Me"},
		{"a variable makes its section", layered{env: variable}, broker, "tcp://variable:1 "},
		{"a commented-out section changes nothing", layered{file: file, dropIn: "mqtt:\n# url: x"}, broker, "tcp://file:1 Me"},
		{"null removes a section", layered{file: file, dropIn: "mqtt: null"}, broker, "tcp://127.0.0.1:1883 "},
		{"and a variable does not bring it back", layered{file, "mqtt: null", variable, nil}, broker, "tcp://variable:1 "},
		{"a value is literal", layered{file: file, env: []string{"WEIR_MQTT_PASSWORD=010 ${A}, #B"}}, password, "010 ${A}, #B"},
		{"a password displaces a file's", layered{file: "mqtt: {username: a, password_file: absent}", env: []string{"WEIR_MQTT_PASSWORD=p"}}, password, "p"},
		{"and the reverse", layered{file: "mqtt: {username: a, password: p}", env: []string{"WEIR_MQTT_PASSWORD_FILE=secret"}}, password, "from-a-file"},
		{"a file's path starts at the file", layered{file: "state_dir: s"}, stateDir, "etc/s"},
		{"a variable's at the working directory", layered{file: "state_dir: s", env: []string{"WEIR_STATE_DIR=v"}}, stateDir, "v"},
		{"a variable that the file uses is the file's", layered{file: "state_dir: ${WEIR_STATE_DIR}/a", env: []string{"WEIR_STATE_DIR=/v"}}, stateDir, "/v/a"},
		{"units apply", layered{env: []string{"WEIR_OUTBOX_MAX_SIZE=1GiB"}}, func(c *configs.Config) string { return c.Outbox.MaxSize.String() }, "1GiB"},
		{"names keep their case", layered{file: "tags: [{name: SiteID, value: A.b}]", dropIn: "tags: [{name: siteid, value: C}]"},
			func(c *configs.Config) string { return fmt.Sprint(c.Tags) }, "[{SiteID A.b} {siteid C}]"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			cfg, err := tc.load(t, configs.ForRun)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "value", tc.got(cfg), tc.want)
		})
	}
}

func TestAMistakeNamesItsLayer(t *testing.T) {
	for _, tc := range []struct {
		layered
		want string
	}{
		{layered{env: []string{"WEIR_STATE_TTL=7"}}, `WEIR_STATE_TTL: state_ttl: "7" has no unit`},
		{layered{args: []string{"--mqtt-url=broker"}}, "--mqtt-url: mqtt.url: this is not a URL"},
		{layered{args: []string{"--state-dir="}}, "--state-dir: state_dir: the path is empty"},
		{layered{env: []string{"WEIR_MQTT_URL=tcp://me:hunter2@"}}, "WEIR_MQTT_URL: mqtt.url: this is not a URL"},
		{layered{env: []string{"WEIR_MQTT_PASSWORD=hunter2"}}, "WEIR_MQTT_PASSWORD: mqtt.username: MQTT sends a password only"},
		{layered{file: "mqtt:\n  keep_alive: 5", env: []string{"WEIR_MQTT_USERNAME=a"}}, "etc/weir.yaml:7: mqtt.keep_alive:"},
		{layered{file: "mqtt: broker", env: []string{"WEIR_MQTT_USERNAME=a"}}, "etc/weir.yaml:6: mqtt: keys and values are needed"},
		{layered{file: "mqtt: {usrname: a}", dropIn: "mqtt: {client_id: b}"}, "etc/weir.yaml:6: mqtt.usrname: unknown key"},
		{layered{env: []string{"WEIR_STATEDIR=/a"}}, "WEIR_STATEDIR: this environment variable sets no key; did you mean WEIR_STATE_DIR?"},
		{layered{env: []string{"weir_mqtt_url=tcp://a"}}, "weir_mqtt_url: this environment variable sets no key; did you mean WEIR_MQTT_URL?"},
		{layered{env: []string{"WEIR_MQTT_PASWORD=hunter2"}}, "WEIR_MQTT_PASWORD: this environment variable sets no key; did you mean WEIR_MQTT_PASSWORD?"},
		{layered{env: []string{"WEIR_MQTT_BROKER_ADDRESS=a"}}, "WEIR_MQTT_BROKER_ADDRESS: this environment variable sets no key; use one of WEIR_MQTT_URL, "},
		{layered{env: []string{"WEIR_UPSTREAMS_0_URL=a"}}, "WEIR_UPSTREAMS_0_URL: this environment variable sets no key; write upstreams in the file"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			_, err := tc.load(t, configs.ForRun)
			if got := fmt.Sprint(err); !strings.HasPrefix(got, tc.want) || strings.Contains(got, "hunter2") {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestOtherVariablesAreNoMistake(t *testing.T) {
	for _, purpose := range []configs.Purpose{configs.ForRun, configs.ForStatus} {
		cfg, err := layered{
			file: "mqtt: {username: '${WEIR_MQTT_USER}'}",
			env: []string{
				"WEIR_MQTT_USER=a", "WEIR_STATE_DIR=/a", "WEIR_COLOUR=red",
				"WEIR_MQTT_SERVICE_HOST=broker", "WEIR_MQTT_PORT=tcp://broker:1883", "WEIR_MQTT_PORT_1883_TCP_PROTO=tcp",
			},
		}.load(t, purpose)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "applied", cfg.Overrides.Applied, []string{"WEIR_STATE_DIR"})
		equal(t, "ignored", cfg.Overrides.Ignored, []string{"WEIR_COLOUR"})
	}
}

// The demo and init parse configs of their own, which must not reach a real agent's state.
func TestParseHasNoOtherLayer(t *testing.T) {
	t.Setenv("WEIR_STATE_DIR", "/real")
	equal(t, "state_dir", parse(t, "w.yaml", minimal+"state_dir: /demo", configs.ForRun).StateDir, "/demo")
}

func TestTheManualsVariablesExist(t *testing.T) {
	page, err := os.ReadFile("../docs/config.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `([a-z_.]+)` \\| `(WEIR_[A-Z_]+)` \\|").FindAllStringSubmatch(string(page), -1)
	if len(rows) == 0 {
		t.Fatal("the manual lists no variable")
	}
	for _, row := range rows {
		t.Run(row[2], func(t *testing.T) {
			_, err := layered{env: []string{row[2] + "=${"}}.load(t, configs.ForRun)
			if strings.Contains(fmt.Sprint(err), "sets no key") {
				t.Error(err)
			}
		})
	}
}
