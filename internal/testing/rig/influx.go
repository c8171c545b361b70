package rig

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strconv"
)

// Database is the database that Influx creates.
const Database = "sensors"

// InfluxServer is an InfluxDB 1.x server.
type InfluxServer struct{ *Server }

// Influx starts InfluxDB with an empty Database.
func Influx(t T) *InfluxServer {
	t.Helper()
	s := &InfluxServer{newHTTPServer(t, "/ping")}
	// Debian's build spells the reporting option one way, and InfluxData's the other.
	config := fmt.Sprintf(`reporting-disabled = true
reporting-enabled = false
bind-address = "127.0.0.1:%d"
[meta]
dir = "%[2]s/meta"
[data]
dir = "%[2]s/data"
wal-dir = "%[2]s/wal"
query-log-enabled = false
[monitor]
store-enabled = false
[http]
bind-address = %q
log-enabled = false
`, FreePort(t), s.Dir, s.Addr)
	s.run(Tool(t, "influxd"), "run", "-config", s.writeFile("influxdb.conf", config))
	s.Query("CREATE DATABASE " + Database)
	return s
}

// A Row holds the columns and grouping tags of one row, as text. A null is absent,
// and "time" is in nanoseconds.
type Row map[string]string

// Float returns a column as a number, or 0 if it is not one.
func (r Row) Float(column string) float64 {
	value, _ := strconv.ParseFloat(r[column], 64)
	return value
}

// Int returns a column as an exact integer, or 0 if it is not one.
func (r Row) Int(column string) int64 {
	value, _ := strconv.ParseInt(r[column], 10, 64)
	return value
}

// Query runs InfluxQL on Database and returns the rows of every series. An error fails the test.
func (s *InfluxServer) Query(q string) []Row {
	s.t.Helper()
	response, err := httpClient().PostForm(s.URL+"/query", url.Values{"db": {Database}, "epoch": {"ns"}, "q": {q}})
	must(s.t, err)
	defer response.Body.Close()
	var answer struct {
		Error   string
		Results []struct {
			Error  string
			Series []struct {
				Tags    map[string]string
				Columns []string
				Values  [][]any
			}
		}
	}
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	must(s.t, decoder.Decode(&answer))
	var rows []Row
	for _, result := range answer.Results {
		answer.Error += result.Error
		for _, series := range result.Series {
			for _, values := range series.Values {
				row := Row{}
				maps.Copy(row, series.Tags)
				for i, value := range values {
					if value != nil {
						row[series.Columns[i]] = fmt.Sprint(value)
					}
				}
				rows = append(rows, row)
			}
		}
	}
	if answer.Error != "" {
		s.t.Fatalf("%s: %s", q, answer.Error)
	}
	return rows
}
