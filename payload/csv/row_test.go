package csv_test

import (
	standard "encoding/csv"
	"slices"
	"strings"
	"testing"

	"weir/payload/csv"
)

func FuzzReadsWhatEncodingCSVWrites(f *testing.F) {
	f.Add("a", "", "1,5")
	f.Add(`5" pipe`, "two\nlines", " indented")
	f.Add(`"`, `""`, "a b")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		var want []string
		for _, cell := range []string{a, b, c} {
			want = append(want, strings.TrimRight(cell, " \t")) // which the writer would leave outside quotes
		}
		var text strings.Builder
		if err := standard.NewWriter(&text).WriteAll([][]string{want, {"next"}}); err != nil {
			t.Fatal(err)
		}
		var row csv.Row
		rest := row.Cut([]byte(text.String()), ',')
		if got := row.Strings(nil); !slices.Equal(got, want) || string(rest) != "next\n" || row.Unclosed || row.StrayQuote {
			t.Errorf("%q: got %+v and the rest %q", text.String(), row, rest)
		}
	})
}
