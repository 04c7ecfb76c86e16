package kafka

import (
	"bytes"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/broker"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestChecksumsAreChecked(t *testing.T) {
	b := must(broker.Start("127.0.0.1:0", ""))
	defer b.Close()
	c := must(Connect(t.Context(), config.Kafka{Brokers: b.ListenAddrs()}, nil))
	defer c.Close()
	sink, value := must(c.OpenSink(t.Context(), "in", 1, 0)), bytes.Repeat([]byte("row"), 100)
	if partition, next, err := sink.Send(t.Context(), 5, &Message{Value: value}); partition != 0 || next != 1 || err != nil {
		t.Fatal(partition, next, err)
	}
	answer := must(c.fetch(t.Context(), sink.Topic.leaders[0], sink.Topic, []*cursor{{}}))[0]
	if chunk := must(unpack(&answer, 0, 1<<20)); len(chunk.Messages) != 1 || !bytes.Equal(chunk.Messages[0].Value, value) {
		t.Fatalf("%+v", chunk)
	}
	answer.RecordBatches[len(answer.RecordBatches)-100] ^= 1
	if _, err := unpack(&answer, 0, 1<<20); err == nil || !strings.Contains(err.Error(), "crc") {
		t.Errorf("got %v", err)
	}
}

func TestABrokerThatIsTooNewIsNamed(t *testing.T) {
	future := kmsg.NewPtrApiVersionsResponse()
	kversion.Stable().EachMaxKeyVersion(func(key, newest int16) {
		future.ApiKeys = append(future.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key, MinVersion: newest, MaxVersion: newest})
	})
	if err := checkVersions(future); err == nil || !strings.Contains(err.Error(), "newer photoz") {
		t.Errorf("a broker that has dropped old versions: %v", err)
	}
}
