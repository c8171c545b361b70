package recording_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"weir/configs"
	"weir/internal/recording"
	"weir/internal/testing/families"
)

func reading(topics ...string) recording.Options {
	var o recording.Options
	for _, topic := range topics {
		o.Pipelines = append(o.Pipelines, configs.Pipeline{Source: configs.Source{Topic: topic, Time: configs.Time{Field: "time"}}})
	}
	return o
}

// transcript gives "line topic|payload" for a message, "line !reason" for a skip, and "fatal: ..." for the end.
func transcript(in io.Reader, name string, o recording.Options) []string {
	var got []string
	for r := recording.NewReader(in, name, o); ; {
		m, err := r.Next()
		if skipped, ok := errors.AsType[*recording.LineError](err); ok {
			got = append(got, fmt.Sprintf("%d !%s", skipped.Line, skipped.Reason))
			continue
		} else if errors.Is(err, io.EOF) {
			return got
		} else if err != nil {
			return append(got, "fatal: "+err.Error())
		}
		text := fmt.Sprintf("%d %s|%s", m.Line, m.Topic, m.AsSent())
		if m.Arrival != 0 || m.Retained {
			text += fmt.Sprintf("|%d %t", m.Arrival, m.Retained)
		}
		got = append(got, text)
	}
}

type story struct {
	name, file, text string
	options          recording.Options
	want             []string // a trailing … matches any rest
}

func stories() []story {
	sensors := reading("sensors/{device}")
	small, commas := sensors, sensors
	small.MaxLine, commas.Decimal = 40, recording.DecimalComma
	row := func(line int, temp string) string {
		return fmt.Sprintf(`%d |{"time":"1767225600","device":"007","temp":"%s"}`, line, temp)
	}
	at := func(line int, time string) string { return fmt.Sprintf(`%d |{"time":"%s","v":"1"}`, line, time) }
	dayFirst := reading("sensors/{device}")
	dayFirst.Pipelines[0].Time.Layout = "%d/%m/%Y %H:%M"
	return []story{
		{"dates with dots", "", "time;v\n4.3.2025 9:00;1\n04.03.25;1\n", sensors, []string{at(2, "2025-03-04 9:00"), at(3, "2025-03-04 00:00")}},
		{"a later date shows the day first", "", "time,v\n04/03/2025 09:00:01.5,1\n14/03/2025,1\n", sensors, []string{at(2, "2025-03-04 09:00:01.5"), at(3, "2025-03-14 00:00")}},
		{"or the month", "", "time,v\n3/4/25 12:05 AM,1\n3/14/25 1:00:02 PM,1\n", sensors, []string{at(2, "2025-03-04 00:05:00"), at(3, "2025-03-14 13:00:02")}},
		{"or neither", "", "time,v\n03/03/2025 09:00,1\n04/03/2025 09:00,1\n", sensors, []string{at(2, "2025-03-03 09:00"), `fatal: :3: in column "time", no date tells which part of "04/03/2025 09:00"…`}},
		{"a layout settles it", "", "date,time,v\n04/03/2025,09:00,1\n", dayFirst, []string{at(2, "04/03/2025 09:00")}},
		{"months by name", "", "time,v\n\"Mar 4, 2025, 09:00 +0100\",1\n", sensors, []string{at(2, "2025-03-04 09:00 +0100")}},
		{"a date, then a time of day", "", "Datum;time;v\n14.03.2025;09:00:00;1\n;09:00:01;1\n", sensors, []string{at(2, "2025-03-14 09:00:00"), "3 !the row lacks its date…"}},
		{"the time's column is the date's", "", "time,clock,v\n2025-03-14,09:00,1\n", sensors, []string{at(2, "2025-03-14 09:00")}},
		{"the same, with no config", "", "time,clock,v\n2025-03-14,09:00,1\n", recording.Options{}, []string{at(2, "2025-03-14 09:00")}},
		{"tst as databases print it", "", `{"tst":"2026-01-01 00:00:00Z","topic":"a","payload":1}` + "\n" + `{"tst":"2026-01-01 00:00:00","topic":"a","payload":1}`, recording.Options{},
			[]string{"1 a|1|1767225600000000000 false", "2 !tst is not a time…"}},
		{"verbose", "", "a/b {\"v\":1}\n\na/c 21.5\na/d (null)\nTimedOut\na/e {\"n\":{\"v\":1}}", recording.Options{},
			[]string{`1 a/b|{"v":1}`, "3 a/c|21.5", "4 a/d|", "5 !not a message…", `6 a/e|{"n":{"v":1}}`}},
		{"spaces in a topic before JSON", "", "z/Kühlung, Pumpe [2] x {\"s\": \"a b\"}\n", recording.Options{},
			[]string{`1 z/Kühlung, Pumpe [2] x|{"s": "a b"}`}},
		{"the patterns tell where a topic ends", "", "home/Living Room/temp 21.5\nhome/hall/temp 20\nother/x y z\n", reading("home/{room}/temp"),
			[]string{"1 home/Living Room/temp|21.5", "2 home/hall/temp|20", "3 other/x|y z"}},
		{"or else nothing does", "", "sensors/d1 error 5\n", sensors, []string{"1 !the topic may end at more than one space…"}},
		{"JSON over several lines", "", "a/b {\n \"v\": [\n1, 2\n],\n\n\"s\": \"}\"\n}\na/c [{\"v\":1}\n,{\"v\":2}]\n1/d 5\n", recording.Options{},
			[]string{"1 a/b|{\n \"v\": [\n1, 2\n],\n\n\"s\": \"}\"\n}", "8 a/c|[{\"v\":1}\n,{\"v\":2}]", "10 1/d|5"}},
		{"cut-off JSON leaves the next message alone", "", "a/b {\"v\":\na/c {\"v\":\"x\n1/d 5\n", recording.Options{},
			[]string{`1 a/b|{"v":`, `2 a/c|{"v":"x`, "3 1/d|5"}},
		{"line protocol over several lines", "", "sensors/x air,d=a\\ b t=1 5\nair,d=c t=2 6\nair t=3\n\nsensors/y air t=4\n", sensors,
			[]string{"1 sensors/x|air,d=a\\ b t=1 5\nair,d=c t=2 6\nair t=3", "5 sensors/y|air t=4"}},
		{"arrival times first", "", "2026-01-01T01:00:00+0100 sensors/a b {\"v\":\n1767225601.5 sensors/c m v=1\nm v=2\n1767225602.0 sensors/c m v=3\n", sensors,
			[]string{`1 sensors/a b|{"v":|1767225600000000000 false`, "2 sensors/c|m v=1\nm v=2|1767225601500000000 false", "4 sensors/c|m v=3|1767225602000000000 false"}},
		{"topics of one level", "", "temp 21.5\nrh 40\n", recording.Options{}, []string{"1 temp|21.5", "2 rh|40"}},
		{"the line limit", "", "a/b 1\na/b " + strings.Repeat("9", 200_000) + "\na/b [\n" + strings.Repeat("1,\n", 30) + "1]\na/b 2", small,
			[]string{"1 a/b|1", "2 !over the limit of 40B…", "3 !over the limit…", "35 a/b|2"}},
		{"-F %j", "", `{"tst":"2026-01-01T01:00:00.5Z+0100","topic":"a b","retain":1,"payloadlen":7,"payload":"{\"v\":1}"}
{"tst":1767225600,"topic":"a","retain":0,"payloadlen":0,"payload":null}
{"topic":"a","payloadlen":9,"payload":"\b\u0001"}
{"topic":"a","payl`, recording.Options{},
			[]string{`1 a b|{"v":1}|1767225600500000000 true`, "2 a||1767225600000000000 false", "3 !mosquitto_sub cut this binary…", "4 !the JSON object is cut off…"}},
		{"-F %J, pretty", "", "{\n\t\"topic\":\t\"a\",\n\t\"payload\":\t{\n\t\t\"v\":\t1\n\t}\n}\nError: not JSON\n", recording.Options{},
			[]string{"1 a|{\n\t\t\"v\":\t1\n\t}", "7 !not a JSON object…"}},
		{"binary payloads", "", `{"topic":"a","payload_base64":"AP8="}` + "\n" + `{"topic":"a","payload_hex":"00ff"}`, recording.Options{},
			[]string{"1 a|\x00\xff", "2 a|\x00\xff"}},
		{"JSON lines", "", "{\"v\":1,\"topic\":\"x\"}\n{\"v\":\n{\"v\":2}{\"v\":3}\n", recording.Options{},
			[]string{`1 |{"v":1,"topic":"x"}`, "2 !the JSON object is cut off…", `3 |{"v":2}`, `3 |{"v":3}`}},
		{"an array on one line", "", `[{"v":1}, {"v":2}] x`, recording.Options{}, []string{`1 |{"v":1}`, `1 |{"v":2}`, "1 !not a JSON object…"}},
		{"an array with an object on each line", "", "[\n {\"v\":1},\n {\"v\":2}\n]\n", recording.Options{}, []string{`2 |{"v":1}`, `3 |{"v":2}`}},

		{"CSV", "", "time,device,temp\n1767225600,007,21.5\n\n,,\ntime,device,temp\n1767225600, 007 ,\"1,234.5\",\n", sensors, []string{row(2, "21.5"), row(6, "1234.5")}},
		{"a German export", "", "Kühlraum A/B, Bericht;;\nLogger;Halle\nSerie;12\n\nTime;Device;temp\ns;;°C\n1767225600;007;1,234\n1767225600;007;-1.234,5\n1767225600;007;1\u00a0234\nSumme;;3\n", sensors,
			[]string{`6 !column "time" holds "s"…`, row(7, "1.234"), row(8, "-1234.5"), row(9, "1234"), `10 !column "time" holds "Summe"…`}},
		{"tabs, and no config", "", "Report\ntime\tdevice\ttemp\n1767225600\t007\t1.234\n", recording.Options{}, []string{row(3, "1.234")}},
		{"a comma that could be either", "", "time;device;temp\n1767225600;007;1,234\n", sensors, []string{`fatal: :2: in column "temp", "1,234" may be…`}},
		{"a point that could be either", "", "time;device;temp\n1767225600;007;1.234\n", sensors, []string{`fatal: :2: in column "temp", "1.234" may be…`}},
		{"the option settles it", "", "time;device;temp\n1767225600;007;1.234\n", commas, []string{row(2, "1234")}},
		{"labels and addresses are not numbers", "", "time,device,ip\n1,\"1,5\",192.168.100.200\n", sensors, []string{`2 |{"time":"1","device":"1,5","ip":"192.168.100.200"}`}},
		{"broken rows", "", "time,device,temp\n1767225600,007,21,5\n1767225600,00\n1767225600,5\" pipe,1\n1767225600,007,\"a\nb\"\n1,\"x,2\n1,y,3\n", sensors,
			[]string{"2 !the row has 4 cells…", "3 !the row has 2 cells…", `4 |{"time":"1767225600","device":"5\" pipe","temp":"1"}`, row(5, `a\nb`), "7 !a quote is not closed, so the rows down to line 8…"}},
		{"a long row", "", "time,device,temp\n1,d," + strings.Repeat("9", 99) + "\n1767225600,007,1\n", small, []string{"2 !over the limit…", row(3, "1")}},
		{"no header", "a.csv", "1767225600,d1,21.5\n1767225601,d1,21.5\n", sensors, []string{"fatal: a.csv has no header…"}},
		{"no time column", "a.csv", "ts,device,temp\n1,d,2\n", sensors, []string{`fatal: a.csv:1: no column is named "time"…`}},
		{"two columns of one name", "a.csv", "time,v,v\n1,2,3\n", sensors, []string{`2 |{"time":"1","v_1":"2","v_2":"3"}`}},
		{"and the config asks for it", "a.csv", "time,device,device\n1,2,3\n", sensors, []string{`fatal: a.csv:1: two columns are named "device"; write "device_1"…`}},
		{"a trailing minus", "", "time;device;temp\n1767225600;007;3,25-\n", sensors, []string{row(2, "-3.25")}},
		{"an id as a formula", "", "time;device;temp\n1767225600;=\"007\";2\n", sensors, []string{row(2, "2")}},
		{"a time of day with dots", "", "Date;time;v\n20/05/2025;10.10.10;1\n", sensors, []string{at(2, "2025-05-20 10:10:10")}},
		{"the same, in one cell", "", "time;v\n20.5.2025 7.00;1\n2025-05-20 18.00;1\n2025-05-20 18.10;1\n", sensors,
			[]string{at(2, "2025-05-20 7:00"), at(3, "2025-05-20 18:00"), at(4, "2025-05-20 18:10")}},
		{"the year first", "", "time,v\n24-08-30 23:58,1\n24-08-31 00:03,1\n", sensors, []string{at(2, "2024-08-30 23:58"), at(3, "2024-08-31 00:03")}},
		{"the year last", "", "time,v\n24-08-30 23:58,1\n25-08-30 00:03,1\n", sensors, []string{at(2, "2030-08-24 23:58"), at(3, "2030-08-25 00:03")}},
		{"one day cannot tell", "", "time,v\n24-08-30 23:58,1\n", sensors, []string{`fatal: :2: in column "time", no date tells…`}},
		{"a header alone", "a.csv", "time,device,temp\n", sensors, nil},
		{"nothing", "a.csv", "", sensors, nil},
	}
}

func TestStories(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, s := range stories() {
		crlf := strings.ReplaceAll(s.text, "\n", "\r\n")
		wide, _ := utf16.String(crlf)
		for saved, in := range map[string]io.Reader{
			"plain": strings.NewReader(s.text), "byte by byte": iotest.OneByteReader(strings.NewReader(s.text)),
			"BOM and CRLF": strings.NewReader("\ufeff" + crlf), "UTF-16": strings.NewReader(wide),
		} {
			got := transcript(in, s.file, s.options)
			same := len(got) == len(s.want)
			for i := 0; same && i < len(got); i++ {
				start, open := strings.CutSuffix(s.want[i], "…")
				same = got[i] == start || open && strings.HasPrefix(got[i], start)
			}
			if !same {
				t.Errorf("%s (%s):\n got %.150q\nwant %q", s.name, saved, got, s.want)
			}
		}
	}
}

func TestFilesThatAreNotLinesOfText(t *testing.T) {
	for text, want := range map[string]string{"\x1f\x8b\x08\x00": "zcat", "time,v\r1,2\r3,4\r": "CR alone", "{\"v\":1}\r{\"v\":2}\r": "CR alone"} {
		if got := transcript(strings.NewReader(text), "a", recording.Options{}); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%q: got %q, want a word on %s", text, got, want)
		}
	}
}

func TestOtherEncodingsAreNamedAndThenRead(t *testing.T) {
	for _, tc := range []struct{ encoding, text, want string }{
		{"latin1", "time,\xb0C\n1,2\n", `2 |{"time":"1","°C":"2"}`},
		{"CP1252", "time,v,room\n1,2,K\xfcche\n", `2 |{"time":"1","v":"2","room":"Küche"}`},
		{"cp850", "{\"\xf8\":1}\n", `1 |{"°":1}`},
		{"ISO-8859-2", "a/\xb3 1\n", `1 a/ł|1`},
		{"utf-16le", "a\x00/\x00b\x00 \x001\x00", `1 a/b|1`},
	} {
		var o recording.Options
		if got := transcript(strings.NewReader(tc.text), "", o); len(got) != 1 || !strings.Contains(got[0], "not UTF-8") {
			t.Errorf("%s, unnamed: got %q", tc.encoding, got)
		}
		if err := o.Encoding.Set(tc.encoding); err != nil {
			t.Fatal(err)
		}
		if got := transcript(strings.NewReader(tc.text), "", o); len(got) != 1 || got[0] != tc.want {
			t.Errorf("%s: got %q, want %s", tc.encoding, got, tc.want)
		}
	}
}

func TestZonesInAColumnsName(t *testing.T) {
	for name, want := range map[string]string{
		"Date/time UTC": "UTC", "Date Time, GMT-05:00": "UTC-05:00", "dateutc": "UTC", "TIME_UTC": "UTC", "Zeit (UTC +1)": "UTC+1",
		"time [Europe/Berlin]": "Europe/Berlin", "MTU (CET/CEST)": "CET", "Date-Time (PDT)": "UTC-7", "Time (+05:30)": "UTC+05:30",
		"Date/Time": "", "TIMESTAMP": "", "LATEST": "", "Time (IST)": "",
	} {
		if got := recording.ZoneIn(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestDeviceSamples(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(families.Dir(t), "*", "messages.*"))
	if len(paths) == 0 {
		t.Fatal("no sample found")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		r := recording.NewReader(bytes.NewReader(text), path, recording.Options{})
		for line := range strings.Lines(string(text)) {
			var want struct {
				Topic, Payload string
				Binary         []byte `json:"payload_base64"`
			}
			if json.Unmarshal([]byte(line), &want) != nil {
				want.Topic, want.Payload, _ = strings.Cut(strings.TrimSpace(line), " ")
			}
			m, err := r.Next()
			if strings.HasSuffix(want.Topic, "/debug") { // prose, and no pattern says where it starts
				if err == nil {
					t.Errorf("%s: %.80s: split without a word", path, line)
				}
			} else if err != nil || string(m.Topic) != want.Topic || string(m.Payload) != want.Payload+string(want.Binary) {
				t.Errorf("%s: %.80s: got %+v, %v", path, line, m, err)
			}
		}
	}
}

func TestALivePipeIsNotReadAhead(t *testing.T) {
	for _, line := range []string{"a/b {\"v\":1}\n", "a/b 21.5\n", "{\"v\":1}\n"} {
		pipe := io.MultiReader(strings.NewReader(line), readFunc(func([]byte) (int, error) {
			t.Errorf("%q: read on, where a pipe would block", line)
			return 0, io.EOF
		}))
		if _, err := recording.NewReader(pipe, "-", recording.Options{}).Next(); err != nil {
			t.Error(err)
		}
	}
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(into []byte) (int, error) { return f(into) }

func endless(head, line string) *recording.Reader {
	block, at := strings.Repeat(line+"\n", 1000), 0
	return recording.NewReader(io.MultiReader(strings.NewReader(head), readFunc(func(into []byte) (int, error) {
		n := copy(into, block[at:])
		at = (at + n) % len(block)
		return n, nil
	})), "-", reading("sensors/{device}/env"))
}

const verboseLine = `sensors/d123/env {"ts":1767225600000,"temperature":21.5,"humidity":40.25,"pressure":1013.2}`

func TestVerboseLinesAllocateNothing(t *testing.T) {
	for _, line := range []string{verboseLine, "sensors/d 1/env 21.5", "sensors/d/env {\n\"a\": {\"v\": 1}\n}", "sensors/d/env air,d=a t=1\nair,d=b t=2"} {
		r := endless("", line)
		if allocations := testing.AllocsPerRun(2000, func() {
			if _, err := r.Next(); err != nil {
				t.Fatal(err)
			}
		}); allocations != 0 {
			t.Errorf("%q: %v allocations a message", line, allocations)
		}
	}
}

func BenchmarkNext(b *testing.B) {
	for _, kind := range []struct{ name, head, line string }{
		{"verbose", "", verboseLine},
		{"value", "", "sensors/d123/env 21.5"},
		{"envelope", "", `{"tst":"2026-01-01T00:00:00.737194Z+0000","topic":"sensors/d123/env","qos":0,"retain":0,"payloadlen":39,"payload":"{\"ts\":1767225600000,\"temperature\":21.5}"}`},
		{"csv", "time,device,temperature,humidity\n", "1767225600000,d123,21.5,40.25"},
	} {
		b.Run(kind.name, func(b *testing.B) {
			b.ReportAllocs()
			r := endless(kind.head, kind.line)
			for b.Loop() {
				if _, err := r.Next(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzNext(f *testing.F) {
	for _, s := range stories() {
		f.Add(s.text[:min(len(s.text), 500)], s.file == "a.csv", s.options.Pipelines != nil)
	}
	f.Fuzz(func(t *testing.T, text string, isTable, configured bool) {
		var o recording.Options
		if configured {
			o = reading("sensors/{device}")
		}
		o.MaxLine = 200
		r := recording.NewReader(strings.NewReader(text), map[bool]string{true: "a.csv"}[isTable], o)
		for previous, reads := 0, 1; ; reads++ {
			m, err := r.Next()
			var line int
			if skipped, ok := errors.AsType[*recording.LineError](err); ok {
				line = skipped.Line
			} else if err != nil {
				return
			} else if line = m.Line; isTable && !json.Valid(m.AsSent()) {
				t.Fatalf("row %d is not JSON: %q", line, m.Payload)
			}
			if line < previous || line == previous && isTable || reads > len(text) || line > len(text) {
				t.Fatalf("line %d follows line %d", line, previous)
			}
			previous = line
		}
	})
}
