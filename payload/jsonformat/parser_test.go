package jsonformat_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"weir/payload/document"
	"weir/payload/jsonformat"
	"weir/stream"
)

// plain gives a node as encoding/json would.
func plain(n *document.Node) any {
	switch {
	case n.Kind == document.Object:
		object := map[string]any{}
		for member := range n.Children() {
			object[string(member.Key)] = plain(member)
		}
		return object
	case n.Kind == document.Array:
		array := []any{}
		for item := range n.Children() {
			array = append(array, plain(item))
		}
		return array
	case n.Kind != document.Value:
		return string(n.Text)
	case n.Is(stream.KindNull):
		return nil
	case n.Is(stream.KindBoolean):
		return n.Value.Integer() == 1
	}
	return n.Value.Float()
}

// The second text meets the first one's outline.
func FuzzAgreesWithEncodingJSON(f *testing.F) {
	f.Add(`{"a":1,"b":[true,null,"x"]}`, `{"a":-2.5e3,"b":[false,1741942801123,"\u00b0\n\"\\"]}`)
	f.Add(`{"\u0061":"\t"}`, `{"\u0061":"\ud83d\ude00\/"}`)
	f.Add(` [ 12345678.9 , { } , [ ] ] `, ` [ [1] , { } , [ ] ] `)
	f.Add(`{"a":1}`, `{"a":1,"b":123456789012345678901234567890}`)
	f.Add(`{"a":"x"`, `99999999`)
	f.Fuzz(func(t *testing.T, first, second string) {
		var parser jsonformat.Parser
		for _, text := range []string{first, second, first} {
			doc, err := parser.Parse([]byte(text), document.MaxNesting)
			var want any
			isSound := json.Unmarshal([]byte(text), &want) == nil && len(text) < document.MaxNesting
			rewritten, _ := json.Marshal(want)
			wasMended := strings.ContainsRune(string(rewritten), utf8.RuneError) // encoding/json replaces what is not Unicode
			if !isSound || wasMended {
				continue
			}
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			if got := plain(doc.Root()); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %v, want %v", text, got, want)
			}
		}
	})
}

func TestErrorsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1,b}`: `a key in double quotes should be at byte 8, not "b}"`,
		`{"a" 1}`:   `a colon should be at byte 6, not "1}"`,
		`[1 2]`:     `a comma or ] should be at byte 4, not "2]"`,
		`{"a":off}`: `a whole value should be at byte 6, not "off}"`,
		`{"a":1`:    `it ends where a comma or } should be`,
		`{}x`:       `the end should be at byte 3, not "x"`,
	} {
		if _, err := new(jsonformat.Parser).Parse([]byte(text), 8); err == nil || err.Error() != "not valid JSON: "+want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
