package kafka

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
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
	response, err := roundTrip[kmsg.Response](conn, e.request)
	return answer{response}, err
}

// roundTrip sends a request on an idle connection, and reads its response.
func roundTrip[Response kmsg.Response](conn io.ReadWriter, request kmsg.Request) (none Response, err error) {
	// With one request at a time, correlation ids can all be 0.
	if _, err := conn.Write(formatter.AppendRequest(nil, request, 0)); err != nil {
		return none, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return none, err
	}
	if size > maxResponseBytes {
		return none, fmt.Errorf("the broker announced an answer of %d bytes", size)
	}
	body := kbin.Reader{Src: make([]byte, size)}
	if _, err := io.ReadFull(conn, body.Src); err != nil {
		return none, err
	}
	body.Int32() // the correlation id
	response := request.ResponseKind()
	if response.IsFlexible() {
		kmsg.SkipTags(&body)
	}
	return response.(Response), response.ReadFrom(body.Src)
}

// ask sends one request to one broker.
func ask[Response kmsg.Response](ctx context.Context, c *Client, broker int32, request kmsg.Request) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := c.transport.RoundTrip(ctx, c.requests.Addr, exchange{broker, request})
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
	return kafkago.Error(code)
}

// probe checks that a broker answers, and accepts the requests that photoz sends.
func (c *Client) probe(ctx context.Context) error {
	versions, err := ask[*kmsg.ApiVersionsResponse](ctx, c, anyBroker, kmsg.NewPtrApiVersionsRequest())
	if err != nil {
		return err
	}
	if err := checkVersions(versions); err != nil {
		return err
	}
	// A broker that wants a login answers the request above, but not this one.
	_, err = c.metadata(ctx)
	return err
}
