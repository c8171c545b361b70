//go:build full

package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// errMoved ends a client whose position in some partition has been changed.
var errMoved = errors.New("reading goes on from another offset")

// The timestamps by which Kafka is asked for a partition's ends.
const (
	logEnd   = -1
	logStart = -2
)

// recover finds where to go on in a partition that no longer has weir's place. Any other fault it returns.
func (f *fetcher) recover(ctx context.Context, client *kgo.Client, p partition, fault error) error {
	at := f.fetched[p]
	next := at.Next
	if loss, truncated := errors.AsType[*kgo.ErrDataLoss](fault); truncated {
		next, fault = loss.ResetTo, nil
	} else if errors.Is(fault, kerr.OffsetOutOfRange) {
		next, fault = firstUnread(ctx, client, p, at)
	}
	where := fmt.Sprintf("topic %q, partition %d", p.Topic, p.Number)
	var lost error
	switch {
	case fault != nil:
		return fmt.Errorf("%s: %w", where, fault)
	case next > at.Next:
		lost = fmt.Errorf("%s: offsets %d to %d were deleted before weir read them; lengthen the topic's retention", where, at.Next, next-1)
	case next < at.Next:
		lost = fmt.Errorf("%s: the broker has lost records that weir had read, up to offset %d; reading goes on from %d", where, at.Next-1, next)
	default:
		return errMoved
	}
	at.Next = next
	f.fetched[p] = at
	f.report(ctx, event{lost: lost, moved: offsets{p: at}})
	return errMoved
}

// firstUnread returns the first offset from which no record can have been read before.
func firstUnread(ctx context.Context, client *kgo.Client, p partition, at position) (int64, error) {
	start, err := offsetAt(ctx, client, p, logStart)
	if err != nil || at.Next <= start {
		return start, err
	}
	end, err := offsetAt(ctx, client, p, logEnd)
	if err != nil || at.Latest == 0 {
		return min(end, at.Next), err
	}
	// The broker has lost its last records, and may have given their offsets to new ones.
	newer, err := offsetAt(ctx, client, p, at.Latest+1)
	if newer < 0 {
		newer = end
	}
	return min(newer, at.Next), err
}

// offsetAt returns the first offset whose record is stamped at or after a time, or -1.
func offsetAt(ctx context.Context, client *kgo.Client, p partition, milliseconds int64) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	wanted := kmsg.NewListOffsetsRequestTopicPartition()
	wanted.Partition, wanted.Timestamp = p.Number, milliseconds
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return 0, errors.New("the broker does not say which offsets it has")
	}
	answer := response.Topics[0].Partitions[0]
	return answer.Offset, kerr.ErrorForCode(answer.ErrorCode)
}
