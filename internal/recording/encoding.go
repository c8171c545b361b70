package recording

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding is a file's character encoding, and a command-line flag's value. The zero value is UTF-8.
// It leaves out the multi-byte encodings of East Asia, whose tables are large.
type Encoding struct {
	name     string
	encoding encoding.Encoding
}

var encodingSpellings = strings.NewReplacer(" ", "", "-", "", "_", "", "cp125", "windows125", "cp", "ibmcodepage",
	"latin1", "iso88591", "latin2", "iso88592", "latin9", "iso885915")

func plainEncodingName(name string) string {
	return encodingSpellings.Replace(strings.ReplaceAll(strings.ToLower(name), "-", ""))
}

// Set reads a name such as windows-1252.
func (e *Encoding) Set(name string) error {
	known := map[string]encoding.Encoding{
		"utf8":    nil,
		"utf16":   unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
	for _, table := range charmap.All {
		known[plainEncodingName(fmt.Sprint(table))] = table
	}
	found, ok := known[plainEncodingName(name)]
	if !ok {
		return errors.New("write an encoding such as windows-1252, latin1, iso-8859-2, cp850 or utf-16le; pipe any other through iconv -t UTF-8")
	}
	*e = Encoding{name, found}
	return nil
}

func (e Encoding) String() string { return e.name }

// Type names the flag's value in help.
func (Encoding) Type() string { return "name" }

func (e Encoding) decoder() transform.Transformer {
	if e.encoding == nil {
		return transform.Nop
	}
	return e.encoding.NewDecoder()
}
