package lookup_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"weir/lookup"
	"weir/payload/csv"
	"weir/stream"
)

var columns = lookup.Columns{By: []string{"device"}, Labels: []string{"store"}, Values: []string{"limit"}}

// describe gives each row as device/store/limit, having found it by its key.
func describe(t *testing.T, table *lookup.Table) string {
	var rows []string
	for key := range table.All() {
		row, found := table.Find(stream.Labels(key))
		if !found {
			t.Fatalf("the key %q is listed, and is not found", key)
		}
		rows = append(rows, strings.Join(append(stream.SplitLabels(nil, key+row.Labels), row.NextValue().String()), "/"))
	}
	return strings.Join(rows, " ")
}

func asUTF16(text string) string {
	out := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	const want = "007/Köln/8.5 f2/south/-1200"
	for name, file := range map[string]string{
		"plain":               "device,store,limit\n007,Köln,8.5\nf2,south,-1200\n",
		"from Excel":          "\ufeffdevice,store,limit\r\n=\"007\",Köln,8.5\r\nf2,south,\"-1,200\"\r\n,,\r\n",
		"from a German Excel": "sep=;\r\ndevice;store;limit\r\n007;Köln;8,5\r\nf2;south;-1.200",
		"Unicode text":        asUTF16("device\tstore\tlimit\r\n007\tKöln\t8.5\r\nf2\tsouth\t\u22121200\r\n"),
		"typed":               "Fridges, 2027\r\rLimit, Note, Device, Store\r8.5, \"new,\nin May\", 007, Köln\u00a0\r\r-1200, , f2, south\r",
		"two joined":          "device,store,limit\n007,Köln,8.5\ndevice,store,limit\n007,Köln,8.50\nf2,south,-1200\n",
	} {
		table, err := lookup.Read([]byte(file), columns)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := describe(t, table); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestValuesMayBeWordsOrEmpty(t *testing.T) {
	table, err := lookup.Read([]byte("device,store,limit\na,,freezer\nb,n,\nc,n,TRUE\n"), columns)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := describe(t, table), "a//freezer b/n/null c/n/true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, found := table.Find(stream.Labels(nil).AppendString("d")); found {
		t.Error("a device with no row was found")
	}
}

func TestABadFileIsRefusedWithItsRowAndCause(t *testing.T) {
	const header = "device,store,limit\r\n"
	for file, want := range map[string]string{
		"":                                               "the file is empty",
		"device,shop,limit\na,n,1":                       `row 1: no column is named "store"; the header has "device, shop, limit"`,
		"device,store,limit,limit\na,n,1,2":              `row 1: two columns are named "limit"`,
		header + "a,n,1\r\n\r\nb,n\r\n":                  "row 4: the row has 2 cells, and the header in row 1 has 3",
		header + "a,n,1,5":                               "row 2: the row has 4 cells",
		header + "a,n,1\nb,\"n,2\nc,n,3":                 "row 3: a quote is not closed",
		header + "a,n,1\nb,n,2\na,s,1":                   `row 4: "a" is in row 2 too`,
		header + ",n,1":                                  `row 2: the cell under "device" is empty`,
		header + "a,n,8 °C":                              `row 2: "8 °C" under "limit" is not a number`,
		header + "a,n,#N/A\nb,n,8":                       `row 2: "#N/A" under "limit" is not a number`,
		header + "a,n,1e999":                             `row 2: "1e999" under "limit" is not a number`,
		header + "a,K\xf6ln,8":                           "row 2: the text is not UTF-8",
		header + "a,\"n\nn\",8":                          `row 2: the cell under "store" has a line break`,
		header + strings.Repeat("a", 257) + ",n,8":       "row 2: the cell under \"device\" has 257 bytes",
		"device;store;limit\na;n;1.250":                  `row 2: "1.250" under "limit" may be a fraction or thousands`,
		header + strings.Repeat(" ", lookup.MaxFileSize): "the file is over the limit of 16 MiB",
	} {
		if _, err := lookup.Read([]byte(file), columns); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %s", file, err, want)
		}
	}
}

func TestDecimalSettlesAnAmbiguousNumber(t *testing.T) {
	for mark, want := range map[csv.Marks]string{csv.Point: "a/n/1.25", csv.Comma: "a/n/1250"} {
		named := columns
		named.Decimal = mark
		table, err := lookup.Read([]byte("device;store;limit\na;n;1.250"), named)
		if err != nil || describe(t, table) != want {
			t.Errorf("with mark %d: %v, want %s", mark, err, want)
		}
	}
}

func TestEveryRowOfALargeTableIsFoundAfterUnpacking(t *testing.T) {
	const rows = 20_000
	file := []byte("device,store,limit\n")
	for i := range rows {
		file = fmt.Appendf(file, "f%d,s%d,%d\n", i, i%7, i)
	}
	read, err := lookup.Read(file, columns)
	if err != nil {
		t.Fatal(err)
	}
	table, err := lookup.Unpack(read.Packed())
	if err != nil || table.Len() != rows {
		t.Fatal(err)
	}
	for i := range rows + 100 {
		row, found := table.Find(stream.Labels(nil).AppendString(fmt.Sprint("f", i)))
		if limit := row.NextValue(); found != (i < rows) || found && limit != stream.Float(float64(i)) {
			t.Fatalf("f%d: found %t, limit %v", i, found, limit)
		}
	}
	if _, err := lookup.Unpack(read.Packed()[:len(read.Packed())-1]); err == nil {
		t.Error("a table that was cut short was unpacked")
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("device;store;limit\r\n007;\"a;b\";8,5\r\n"))
	f.Add([]byte("x\ndevice,store,limit\na,,on\n"))
	f.Fuzz(func(t *testing.T, file []byte) {
		table, err := lookup.Read(file, columns)
		if err == nil {
			describe(t, table)
		} else if _, says := errors.AsType[*lookup.RowError](err); !says {
			t.Fatalf("%v has no row", err)
		}
	})
}
