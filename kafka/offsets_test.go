//go:build full

package kafka

import (
	"maps"
	"testing"
)

func TestOffsetsKeepTheirStoredForm(t *testing.T) {
	const format1 = `[{"topic":"a","partition":0,"next":7},{"topic":"a","partition":2,"topic_id":"id","next":9007199254740993}]`
	got := offsets{}
	if err := got.restore([]byte(format1)); err != nil {
		t.Fatal(err)
	}
	if want := (offsets{{"a", 0}: {"", 7, 0}, {"a", 2}: {"id", 9007199254740993, 0}}); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if written := string(got.appendTo(nil)); written != format1 {
		t.Errorf("they are written again as %s", written)
	}
}
