package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/photoz/photoz/setting"
)

const (
	// fetchBytes bounds what one broker can have in flight to us, except that
	// it always sends at least one message.
	fetchBytes = 4 << 20
	fetchWait  = 500 * time.Millisecond
	// A compressed Kafka batch is unpacked whole, and may hold several messages
	// that are each within the limit. It may be this many times the limit, or fetchBytes.
	batchFactor = 4
)

// Message is a message that was fetched, or the key, value and headers of one to send.
type Message = kgo.Record

// Header is a header of a message.
type Header = kgo.RecordHeader

// Chunk is what one fetch brought from one partition: its committed messages
// before the offset Next.
type Chunk struct {
	Partition int32
	Messages  []*Message
	Next      int64
	Fetched   time.Time
	// Fault is set if the messages could not be unpacked. There is then one
	// message, without a value, that stands for them.
	Fault error
}

// cursor is the next offset to fetch from a partition.
type cursor struct {
	partition int32
	next      int64
}

// fetch asks one broker for what follows the cursors.
func (c *Client) fetch(ctx context.Context, broker int32, t Topic, cursors []*cursor) ([]kmsg.FetchResponseTopicPartition, error) {
	request := kmsg.NewPtrFetchRequest()
	request.Version = fetchVersion
	request.MaxWaitMillis = int32(fetchWait.Milliseconds())
	request.MinBytes, request.MaxBytes = 1, fetchBytes
	request.IsolationLevel = int8(kafkago.ReadCommitted)
	request.Topics = []kmsg.FetchRequestTopic{{TopicID: t.ID}}
	for _, at := range cursors {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = at.partition, at.next, fetchBytes
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, p)
	}
	response, err := ask[*kmsg.FetchResponse](ctx, c, broker, request)
	if err != nil {
		return nil, err
	}
	if err := codeError(response.ErrorCode); err != nil || len(response.Topics) == 0 {
		return nil, err
	}
	return response.Topics[0].Partitions, nil
}

// unpack checks the checksums of a partition's answer and drops aborted
// records and control markers. Uncompressed values share the answer's memory.
func unpack(answer *kmsg.FetchResponseTopicPartition, from, messageLimit int64) (Chunk, error) {
	limit := max(fetchBytes, batchFactor*min(messageLimit, math.MaxInt64/(2*batchFactor)))
	options := kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: kgo.ReadCommitted(), Partition: answer.Partition}
	found, next := kgo.ProcessFetchPartition(options, answer, &inflater{limit: limit}, nil)
	c := Chunk{Partition: answer.Partition, Messages: found.Records, Next: next, Fetched: time.Now()}
	if large, ok := errors.AsType[*kgo.ErrDecompressTooLarge](found.Err); ok {
		c.Messages, c.Next = []*kgo.Record{{Partition: c.Partition, Offset: next}}, large.NextOffset
		c.Fault = setting.Errorf("the Kafka batch that ends before offset %d is over %d bytes once decompressed: send smaller batches, or raise %s",
			c.Next, limit, settingMaxDecodedBytes)
	} else if found.Err != nil && !errors.Is(found.Err, errEnough) {
		return Chunk{}, found.Err
	}
	return c, nil
}

var errEnough = errors.New("enough is decompressed for one fetch")

// inflater undoes a producer's Kafka-level compression, within a limit for
// each batch. What it refuses for lack of room is fetched again.
type inflater struct{ limit, spent int64 }

func (f *inflater) Decompress(packed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if f.spent > fetchBytes {
		return nil, errEnough
	}
	method := kafkago.Compression(codec).Codec()
	if method == nil {
		return nil, fmt.Errorf("unknown compression %d", codec)
	}
	reader := method.NewReader(bytes.NewReader(packed))
	defer reader.Close()
	plain, err := io.ReadAll(io.LimitReader(reader, f.limit+1))
	if int64(len(plain)) > f.limit {
		return nil, kgo.ErrMaxDecompress
	}
	f.spent += int64(len(plain))
	return plain, err
}
