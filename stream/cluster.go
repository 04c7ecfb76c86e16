package stream

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/photoz/photoz/config"
)

const (
	clientID       = "photoz"
	dialTimeout    = 5 * time.Second
	requestTimeout = 30 * time.Second
	firstPause     = 20 * time.Millisecond
	longestPause   = 2 * time.Second
	// Failures that heal this fast, like a new topic's election, are not news.
	quietPeriod = time.Second
)

// Cluster is a connection to Kafka. It is safe for concurrent use.
type Cluster struct {
	brokers   []string
	transport *kafka.Transport
	client    *kafka.Client
	dialer    *kafka.Dialer // consumer groups do not use the transport
	log       *slog.Logger
	failing   atomic.Int32 // operations that are waiting out a failure
}

// Connect waits for a broker to answer, for at most the connect timeout. From
// then on outages are waited out, and reported to log, which may be nil.
func Connect(ctx context.Context, settings config.Kafka, log *slog.Logger) (*Cluster, error) {
	brokers, err := settings.Addresses()
	if err != nil {
		return nil, err
	}
	secure, err := settings.TLSConfig()
	if err != nil {
		return nil, err
	}
	login, err := settings.Mechanism()
	if err != nil {
		return nil, err
	}
	dial := connector{tls: secure, mechanism: login}.dial
	// The metadata can live long, because every failure drops it.
	transport := &kafka.Transport{ClientID: clientID, DialTimeout: dialTimeout, MetadataTTL: requestTimeout, Dial: dial}
	c := &Cluster{
		brokers:   brokers,
		transport: transport,
		client:    &kafka.Client{Addr: kafka.TCP(brokers...), Transport: transport, Timeout: requestTimeout},
		dialer:    &kafka.Dialer{ClientID: clientID, Timeout: dialTimeout, DialFunc: dial},
		log:       cmp.Or(log, slog.New(slog.DiscardHandler)),
	}
	if err := c.await(ctx, cmp.Or(settings.ConnectTimeout, config.DefaultConnectTimeout)); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) await(ctx context.Context, timeout time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	last := errors.New("no answer")
	err := c.retry(limited, "connecting", func() error {
		err := c.probe(limited)
		if limited.Err() == nil {
			last = err
		}
		return err
	})
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("cannot reach Kafka at %s within %s (%w): check that it is running, and --brokers, --tls and --sasl",
			strings.Join(c.brokers, ","), timeout, last)
	}
	return err
}

// Close closes the connections.
func (c *Cluster) Close() { c.forget() }

// forget drops idle connections and the transport's map of the cluster, which
// it would otherwise trust until its next scheduled refresh.
func (c *Cluster) forget() { c.transport.CloseIdleConnections() }

// fatalError marks a failure that trying again cannot cure.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

func fatalf(format string, args ...any) error { return fatalError{fmt.Errorf(format, args...)} }

// retry calls attempt, with growing pauses, until it succeeds, fails in a way
// that waiting cannot cure, or ctx ends.
func (c *Cluster) retry(ctx context.Context, doing string, attempt func() error) error {
	began, pause, warned, refusals := time.Now(), firstPause, false, 0
	for {
		err := attempt()
		switch {
		case err == nil:
			if warned {
				c.log.Info("Kafka is back", "doing", doing, "after", time.Since(began).Round(time.Millisecond))
			}
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.As(err, new(fatalError)):
			return err
		}
		if advice := refusal(err); advice == "" {
			refusals = 0
		} else if refusals++; refusals > 1 {
			// Asked twice, because a broker that dies during a login looks like one that refuses it.
			return fatalf("%s: %w: %s", doing, err, advice)
		}
		c.forget()
		if time.Since(began) > quietPeriod {
			if !warned {
				warned = true
				c.failing.Add(1)
				defer c.failing.Add(-1)
			}
			c.log.Warn("waiting for Kafka", "doing", doing, "error", err, "retry_in", pause)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		pause = min(2*pause, longestPause)
	}
}

// refusal returns advice if err is the cluster's considered answer, and "" if
// it may be an outage.
func refusal(err error) string {
	if code, ok := errors.AsType[kafka.Error](err); ok {
		return refusals[code]
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return "give the broker's certificate authority with --tls-ca, and use the host name on its certificate"
	}
	if errors.As(err, new(tls.RecordHeaderError)) {
		return "this port does not speak TLS"
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "remote error" {
		return "the broker refused the TLS handshake; check --tls-cert and --tls-key"
	}
	return ""
}

var refusals = map[kafka.Error]string{
	kafka.SASLAuthenticationFailed:   "check --sasl-user and the password",
	kafka.UnsupportedSASLMechanism:   "choose another --sasl mechanism",
	kafka.IllegalSASLState:           "this port does not take SASL",
	kafka.TopicAuthorizationFailed:   "grant this user access to the topic",
	kafka.GroupAuthorizationFailed:   "grant this user access to the group, or choose another with --group",
	kafka.ClusterAuthorizationFailed: "grant this user the right",
	kafka.InvalidTopic:               "choose another topic",
	kafka.InvalidGroupId:             "choose another --group",
	kafka.InconsistentGroupProtocol:  "another program uses this group; choose another --group",
	kafka.GroupMaxSizeReached:        "run fewer processes in this group",
	kafka.InvalidSessionTimeout:      "choose a --session-timeout within the broker's limits",
	kafka.InvalidPartitionNumber:     "create the topic yourself",
	kafka.InvalidReplicationFactor:   "create the topic yourself",
	kafka.PolicyViolation:            "create the topic yourself",
	kafka.MessageSizeTooLarge:        "lower --max-message-bytes, or raise the topic's max.message.bytes",
	kafka.RecordListTooLarge:         "lower --max-message-bytes, or raise the topic's segment.bytes",
	kafka.InvalidRecord:              "the topic must not be compacted, since these messages have no key",
	kafka.InvalidTimestamp:           "check this machine's clock",
	kafka.UnsupportedVersion:         "the broker refuses a version of a request that it offered; check any proxy before it, or use Apache Kafka",
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
