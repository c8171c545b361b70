package upstream

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// dataFaults are how the versions of InfluxDB say that the fault is in the lines, and what usually mends it.
var dataFaults = []struct {
	phrases []string
	fix     string
}{
	{[]string{"field type conflict", "invalid column type", "schema conflict", "column type conflict"},
		"the database has this field with another type; drop it there, or change output.measurement or output.counts"},
	{[]string{"beyond retention", "outside retention", "retention period"},
		"the point is older than the database keeps; check the device's clock, or lengthen the retention"},
	{[]string{"number of columns", "number of tables", "column limit", "table limit", "max-values-per-tag", "max-series-per-database"},
		"the database is at one of its limits; raise it, or write fewer fields, measurements or label values"},
	{[]string{"partial write", "unable to parse", "parsing failed", "parse failed", "failed to parse line protocol", "errors encountered on line"},
		"change the name or the value that it objects to"},
}

// likelyFix is empty if a server's words do not blame the data.
func likelyFix(words string) string {
	for _, fault := range dataFaults {
		if mentions(words, fault.phrases...) {
			return fault.fix
		}
	}
	return ""
}

func judgeInflux(r reply) error {
	var blamesData bool
	switch r.status {
	case http.StatusNoContent:
		return nil
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		// These also report a missing parameter or a fault in the server.
		blamesData = likelyFix(r.start()) != ""
	case http.StatusInternalServerError: // 2.0
		blamesData = r.mentions("beyond retention", "field type conflict")
	}
	f := r.failure(blamesData)
	if blamesData {
		f.Verdicts = func(records int) []Verdict { return r.verdicts(records, f) }
	} else if r.mentions("retention policy not found") { // 1.x calls this a 500
		f.Cause = Misconfigured
	}
	return f
}

var (
	droppedCount = regexp.MustCompile(`dropped=(\d+)`)
	cloudLine    = regexp.MustCompile(`\bline (\d+)(?: \(1-based\))?: ([^\n]*)`)
)

// cloudListsAtMost is how many lines InfluxDB Cloud names in one refusal.
const cloudListsAtMost = 100

type refusedLine struct {
	Number int    `json:"line_number"` // from 1
	Why    string `json:"error_message"`
}

// refusedLines returns the lines that a reply names, and whether no other can have been refused.
func (r reply) refusedLines() (lines []refusedLine, all bool) {
	var answer struct {
		Message string
		Data    []refusedLine
	}
	if json.Unmarshal([]byte(r.body), &answer) != nil {
		return nil, false
	}
	if len(answer.Data) > 0 {
		return answer.Data, true
	}
	for _, match := range cloudLine.FindAllStringSubmatch(answer.Message, -1) {
		number, _ := strconv.Atoi(match[1]) // one that overflows is out of range
		lines = append(lines, refusedLine{number, match[2]})
	}
	return lines, len(lines) < cloudListsAtMost && mentions(answer.Message, "partial write has occurred")
}

// verdicts reads what became of each line out of a refusal. It returns nil if only bisection can tell.
func (r reply) verdicts(records int, whole error) []Verdict {
	// A count is no list, and is 0 for lines that do not parse. But if it is all of them, there is nothing to search for.
	if match := droppedCount.FindStringSubmatch(r.start()); match != nil && match[1] == strconv.Itoa(records) {
		return slices.Repeat([]Verdict{{Refusal: whole}}, records)
	}
	lines, all := r.refusedLines()
	outOfRange := slices.ContainsFunc(lines, func(l refusedLine) bool { return l.Number < 1 || l.Number > records })
	if len(lines) == 0 || outOfRange {
		return nil
	}
	verdicts := slices.Repeat([]Verdict{{Stored: all && r.mentions("partial write")}}, records)
	refusals := map[string]error{}
	for _, l := range lines {
		if refusals[l.Why] == nil {
			fix := likelyFix(l.Why + " partial write") // the last row fits any
			refusals[l.Why] = fmt.Errorf("%s answered %d %s (%s): %s", r.host, r.status, http.StatusText(r.status), fix, l.Why)
		}
		verdicts[l.Number-1] = Verdict{Refusal: refusals[l.Why]}
	}
	return verdicts
}
