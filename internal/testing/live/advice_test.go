package live

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"weir/internal/testing/rig"
	"weir/status"
)

// A trouble is a pipeline and a device that call for advice. Each has the topic NAME/{device}.
type trouble struct {
	name     string
	settings string // the pipeline's, beside its name and window
	send     func(now time.Time) []string
	advice   string // a regular expression
	// follow does what the advice says, and nothing else. It gets the expression's groups.
	follow func(t *trouble, said []string)
}

func epoch(at time.Time) string { return fmt.Sprintf(`{"ts":%d,"v":1}`, at.UnixMilli()) }

func onTime(now time.Time) []string { return []string{epoch(now)} }

func withStraggler(now time.Time) []string {
	return []string{epoch(now), epoch(now.Add(-12 * time.Second))}
}

func setClock(t *trouble, _ []string) { t.send = onTime }

func edit(old, new string) func(*trouble, []string) {
	return func(t *trouble, said []string) {
		t.settings = strings.Replace(t.settings, old, strings.ReplaceAll(new, "$1", said[len(said)-1]), 1)
	}
}

func troubles() []*trouble {
	const usual = `topic: "NAME/{device}", time: {field: ts}`
	always := func(payload string) func(time.Time) []string {
		return func(time.Time) []string { return []string{payload} }
	}
	return []*trouble{
		{"local", usual, func(now time.Time) []string {
			return []string{fmt.Sprintf(`{"ts":%q,"v":1}`, now.UTC().Add(time.Hour).Format("2006-01-02 15:04:05.000"))}
		}, `set time.zone to the zone of those clocks, which is now UTC\+0(\d):00`, edit("ts}", "ts, zone: Etc/GMT-$1}")},
		{"fast", usual, func(now time.Time) []string { return onTime(now.Add(time.Hour)) },
			`The clock of "fast" is a steady 1h ahead .* set its clock`, setClock},
		{"unset", usual, always(`{"ts":5000,"v":1}`), `the time of "unset": a time before 2001.* Set its clock`, setClock},
		{"messy", usual + ", watermark: {out_of_orderness: 0s}", withStraggler,
			`"messy" sent .* Set watermark.out_of_orderness: (\w+)`, edit("0s", "$1")},
		{"strict", usual + ", watermark: {out_of_orderness: 0s}, allowed_lateness: 0s",
			func(now time.Time) []string { return []string{epoch(now), epoch(now.Add(-10 * time.Minute))} },
			`"strict" sent readings past allowed_lateness. Remove that setting`, edit(", allowed_lateness: 0s", "")},
		{"mistyped", `topic: "other/{device}", time: {field: ts}`, onTime, `mistyped has matched no topic`, edit("other", "NAME")},
		{"empty", usual + ", fields: [{name: w}]", onTime, `empty found no reading .* Check its format and fields`, edit("name: w", "name: v")},
		{"picky", usual + `, filter: "v > 5"`, onTime, `picky has filtered out all .* Check its filter`, edit("v > 5", "v > 0")},
		{"timeless", `topic: "NAME/{device}", time: {field: when}`, onTime, `timeless stamped .* Check time.field`, edit("when", "ts")},
		{"foreign", usual, always("{"), `If "([^"]+)" is not meant for the pipeline, add it to exclude`, edit("ts}", `ts}, exclude: ["$1"]`)},
	}
}

func configWith(all []*trouble) string {
	config := onScreen + "pipelines:\n"
	for _, t := range all {
		config += fmt.Sprintf("  - {name: %s, window: {type: tumbling, size: 1s}, %s}\n", t.name, strings.ReplaceAll(t.settings, "NAME", t.name))
	}
	return config
}

// complaints returns all the problems, advice and troubled devices, a line for each.
func (g *gateway) complaints() string {
	s, err := g.client.Snapshot(g.Context())
	if err != nil {
		return err.Error()
	}
	list, err := g.client.Devices(g.Context(), 100)
	if err != nil {
		return err.Error()
	}
	lines := slices.Concat(s.Problems, s.Advice, list.Advice)
	for _, f := range s.Findings {
		lines = append(lines, f.Remedy)
	}
	for _, d := range list.Devices {
		if len(d.States) > 0 {
			lines = append(lines, fmt.Sprint(d.Name, " is ", d.States))
		}
	}
	return strings.Join(lines, "\n")
}

// awaitComplaints keeps the traffic going until what weir has to say meets a condition.
func (g *gateway) awaitComplaints(what string, traffic func(), met func(said string) bool) (said string) {
	g.Helper()
	defer func() {
		if g.Failed() {
			g.Logf("weir says:\n%s", said)
		}
	}()
	rig.Eventually(g, what, func() bool {
		traffic()
		said = g.complaints()
		return met(said)
	})
	return said
}

func (g *gateway) reload(config string) {
	g.Helper()
	reloads := strings.Count(g.agent.Log(), "reloaded")
	g.configure(config)
	g.agent.Signal(syscall.SIGHUP)
	g.agent.AwaitLogTimes("reloaded", reloads+1)
}

func isNothing(said string) bool { return said == "" }

func TestFollowingTheAdviceEndsEachTrouble(t *testing.T) {
	g, all := newGateway(t), troubles()
	g.agent.Env = []string{"TZ=UTC"}
	g.start(configWith(all))
	traffic := func() {
		for _, trouble := range all {
			for _, payload := range trouble.send(time.Now()) {
				g.devices.Publish(trouble.name+"/"+trouble.name, payload)
			}
		}
		g.devices.Publish("foreign/neighbour", epoch(time.Now()))
		g.devices.Flush()
	}
	said := g.awaitComplaints("all the advice", traffic, func(said string) bool {
		return !slices.ContainsFunc(all, func(t *trouble) bool { return !regexp.MustCompile(t.advice).MatchString(said) })
	})
	if strings.Count(said, "set time.zone") != 1 {
		t.Errorf("time.zone helps only the pipeline local:\n%s", said)
	}
	for _, trouble := range all {
		trouble.follow(trouble, regexp.MustCompile(trouble.advice).FindStringSubmatch(said))
	}
	g.awaitMark("fast/fast")
	g.reload(configWith(all))
	rounds := 0
	g.awaitComplaints("no trouble", traffic, func(said string) bool {
		rounds++
		return isNothing(said) && rounds > 30 // or the reload may only have wiped the slate
	})
	for _, p := range g.awaitMark("fast/fast").Pipelines {
		if p.Readings.Counted == 0 {
			t.Errorf("pipeline %s counts nothing", p.Name)
		}
	}
	// The zone's whole purpose is that the windows be where they belong.
	report, err := g.client.Device(t.Context(), "local")
	if err != nil || !slices.ContainsFunc(report.Devices[0].Recent, func(p status.Point) bool { return p.Time.Before(time.Now()) }) {
		t.Errorf("no result is at the right time: %+v, %v", report, err)
	}
}

func TestFollowingTheAdviceOnLimits(t *testing.T) {
	g := newGateway(t)
	config := onScreen + "limits: {keys: %d}\npipelines: [{name: env, topic: things, key: [id], window: {type: tumbling, size: 1s}}]"
	g.start(fmt.Sprintf(config, 1))
	traffic := func() {
		g.devices.Publish("things", `{"id":"first","v":1}`)
		g.devices.Publish("things", `{"id":"second","v":1}`)
	}
	g.awaitComplaints("the device to be named, though it shares its topic", traffic, func(said string) bool {
		return strings.Contains(said, `refused every message from "second"`) && strings.Contains(said, "raise limits.keys")
	})
	g.expect(g.status(1, "--check"), "raise limits.keys")
	g.reload(fmt.Sprintf(config, 2))
	g.awaitComplaints("no trouble", traffic, isNothing)
	g.expect(g.status(0, "second")+g.status(0, "--check"), "second in pipeline env: ok")
}

func TestFollowingTheAdviceOnRejectedResults(t *testing.T) {
	g := newGateway(t)
	influx := rig.Influx(t)
	g.start(fmt.Sprintf("upstreams: [{name: db, type: influxdb, url: %q, database: %s}]\npipelines: [%s]",
		influx.URL, rig.Database, `{name: env, topic: "sensors/{device}/env", time: {field: ts}, window: {type: none}}`))
	write(t, influx, `env,device=old level="text"`)
	traffic := func() { g.send("sound", time.Now()) }
	g.awaitComplaints("a delivery", traffic, func(string) bool { return len(influx.Query("SELECT temperature FROM env")) > 0 })
	g.measure("tank", time.Now(), "level", 7)
	command := regexp.MustCompile("mend that, and then run `weir ([^`]+)`")
	said := g.awaitComplaints("the advice", traffic, command.MatchString)
	g.expect(said, "field type conflict")

	influx.Query("DROP MEASUREMENT env")
	retry := exec.Command(rig.Weir(t), append(strings.Fields(command.FindStringSubmatch(said)[1]), "--config", g.agent.Config)...)
	if out, err := retry.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	g.awaitComplaints("no trouble, and the result", traffic, func(said string) bool {
		return isNothing(said) && len(influx.Query("SELECT level FROM env WHERE level = 7")) == 1
	})
}

func TestFollowingTheAdviceOnAFullOutbox(t *testing.T) {
	g := newGateway(t)
	config := fmt.Sprintf("upstreams: [{name: db, type: influxdb, url: \"http://127.0.0.1:%d\", database: x}]\n", rig.FreePort(t)) +
		`pipelines: [{name: env, topic: "sensors/{device}/env", time: {field: ts}, window: {type: none}}]` + "\noutbox: {max_size: %s}"
	g.start(fmt.Sprintf(config, "16KiB"))
	random, at, sent := rand.New(rand.NewPCG(1, 2)), time.Now(), 0
	traffic := func() {
		for range 500 {
			at, sent = at.Add(time.Millisecond), sent+1
			g.measure("a", at, "noise", random.Float64())
		}
		g.awaitMessages(sent)
	}
	const advice = "Raise outbox.max_size"
	g.awaitComplaints("the advice", traffic, func(said string) bool { return strings.Contains(said, advice) })
	g.reload(fmt.Sprintf(config, "64MiB"))
	for enough := 3 * sent; sent < enough; {
		traffic()
	}
	if said := g.complaints(); strings.Contains(said, advice) {
		t.Errorf("weir still says:\n%s", said)
	}
}
