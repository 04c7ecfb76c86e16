package stream

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The first versions of these requests that know a topic by its id, which is
// what tells a re-created topic from the old one. Kafka 3.1 has both.
const (
	metadataVersion = 12
	fetchVersion    = 13
)

const (
	anyBroker        = -1
	maxResponseBytes = 1 << 30
)

// exchange carries a request that kafka-go has no type for over its transport.
// Its own requests predate topic ids, its metadata comes from a cache, and its
// fetch hides what is needed to drop aborted records.
type exchange struct {
	broker  int32
	request kmsg.Request
}

type answer struct{ kmsg.Response }

func (a answer) ApiKey() protocol.ApiKey   { return protocol.ApiKey(a.Key()) }
func (e exchange) ApiKey() protocol.ApiKey { return protocol.ApiKey(e.request.Key()) }

func (e exchange) Broker(protocol.Cluster) (protocol.Broker, error) {
	return protocol.Broker{ID: e.broker}, nil
}

func (exchange) Required(map[protocol.ApiKey]int16) bool { return true }

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))

func (e exchange) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	// The transport sends one request at a time, so correlation ids can all be 0.
	if _, err := conn.Write(formatter.AppendRequest(nil, e.request, 0)); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxResponseBytes {
		return nil, fmt.Errorf("the broker announced an answer of %d bytes", size)
	}
	body := kbin.Reader{Src: make([]byte, size)}
	if _, err := io.ReadFull(conn, body.Src); err != nil {
		return nil, err
	}
	body.Int32() // the correlation id
	response := e.request.ResponseKind()
	if response.IsFlexible() {
		kmsg.SkipTags(&body)
	}
	return answer{response}, response.ReadFrom(body.Src)
}

// ask sends one request to one broker.
func ask[Response kmsg.Response](ctx context.Context, c *Cluster, broker int32, request kmsg.Request) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := c.transport.RoundTrip(ctx, c.client.Addr, exchange{broker, request})
	if err != nil {
		var none Response
		return none, err
	}
	return reply.(answer).Response.(Response), nil
}

// codeError turns a protocol error code into an error, and 0 into nil.
func codeError(code int16) error {
	if code == 0 {
		return nil
	}
	return kafka.Error(code)
}

func (c *Cluster) checkVersions(ctx context.Context) error {
	versions, err := ask[*kmsg.ApiVersionsResponse](ctx, c, anyBroker, kmsg.NewPtrApiVersionsRequest())
	if err != nil {
		return err
	}
	for _, api := range versions.ApiKeys {
		if api.ApiKey == kmsg.Fetch.Int16() && api.MaxVersion < fetchVersion {
			return fatalf("the broker speaks version %d of Kafka's fetch request, and photoz needs %d: use Kafka 3.1 or newer", api.MaxVersion, fetchVersion)
		}
	}
	// A broker that wants a login answers the request above, but not this one.
	_, err = c.metadata(ctx)
	return err
}
