package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

func TestTheTelegrafRecipeWritesWhatTelegrafDid(t *testing.T) {
	t.Parallel()
	page, data := read(t, filepath.Join(rig.Root(t), "docs", "recipes", "telegraf.md")), filepath.Join("testdata", "telegraf")
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```.*```sql\n(.*?)```").FindStringSubmatch(page)

	telegrafs := rig.Influx(t)
	response, err := http.Post(telegrafs.URL+"/write?db="+rig.Database, "text/plain", strings.NewReader(read(t, filepath.Join(data, "written.lp"))))
	if err != nil || response.StatusCode != http.StatusNoContent {
		t.Fatal(response, err)
	}
	response.Body.Close()

	s := newSite(t)
	here := strings.NewReplacer("tcp://127.0.0.1:1883", s.broker.URL, "http://influx:8086", s.influx.URL)
	s.agent.Configure("state_dir: state\nstatus: {listen: \"off\"}\n" + here.Replace(blocks[1]))
	s.agent.Start()
	s.agent.AwaitSubscription()
	for line := range strings.Lines(read(t, filepath.Join(data, "messages.txt"))) {
		topic, payload, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.devices.Publish(topic, payload)
		s.devices.Flush()
	}
	s.await("SELECT count(state) AS n FROM machines", 3)
	for _, query := range []string{"SHOW SERIES", "SHOW FIELD KEYS", "SELECT * FROM /.*/ GROUP BY *"} {
		if got, want := s.influx.Query(query), telegrafs.Query(query); len(want) == 0 || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s\n got %v\nwant %v", query, got, want)
		}
	}

	var table []string
	hour := fmt.Sprintf("time >= %dms AND time < %dms", epochMillis, epochMillis+time.Hour.Milliseconds())
	for _, row := range s.influx.Query(strings.Replace(blocks[2], "$timeFilter", hour, 1)) {
		table = append(table, row["device"], row["state"], row["parts"], row["guard"])
	}
	if got := strings.Join(table, "|"); got != "press1|NO PARTS|131|false|press2|Störung|0|true" {
		t.Errorf("the table shows %s", got)
	}
}
