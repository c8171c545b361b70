//go:build full

package kafka

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

type partition struct {
	Topic  string `json:"topic"`
	Number int32  `json:"partition"`
}

// A position is the next offset to read. It means nothing in a topic that was deleted and made
// again, or in another cluster, and there the topic has another id.
type position struct {
	TopicID string `json:"topic_id,omitempty"` // empty before Kafka 2.8
	Next    int64  `json:"next"`
	// Latest is the greatest timestamp that has been read, in milliseconds. A record with a greater one is surely new.
	Latest int64 `json:"latest,omitempty"`
}

func (p position) holdsIn(topicID string) bool {
	return p.TopicID == topicID || p.TopicID == "" || topicID == ""
}

// past returns the position after a record.
func (p position) past(r *kgo.Record, topicID string) position {
	if !p.holdsIn(topicID) {
		p.Latest = 0
	}
	return position{topicID, r.Offset + 1, max(p.Latest, r.Timestamp.UnixMilli())}
}

type offsets map[partition]position

// storedOffset is part of the disk format.
type storedOffset struct {
	partition
	position
}

func (o offsets) appendTo(b []byte) []byte {
	if len(o) == 0 {
		return b
	}
	var list []storedOffset
	for _, p := range slices.SortedFunc(maps.Keys(o), func(a, b partition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
	}) {
		list = append(list, storedOffset{p, o[p]})
	}
	text, _ := json.Marshal(list) // strings and integers cannot fail
	return append(b, text...)
}

func (o offsets) restore(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	var list []storedOffset
	if err := json.Unmarshal(text, &list); err != nil {
		return fmt.Errorf("read the stored Kafka offsets: %w", err)
	}
	for _, stored := range list {
		o[stored.partition] = stored.position
	}
	return nil
}
