// Package kafka is all that photoz asks of Kafka: connections, topics, reading,
// writing and groups. It hides the two client libraries, and waits out outages.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/setting"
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

// Client is a connection to Kafka. It is safe for concurrent use.
type Client struct {
	brokers   []string
	transport *kafkago.Transport
	requests  *kafkago.Client
	dialer    *kafkago.Dialer // consumer groups do not use the transport
	log       *slog.Logger
	failing   atomic.Int32 // operations that are waiting out a failure
}

// Connect waits for a broker to answer, for at most the connect timeout. From
// then on outages are waited out, and reported to log, which may be nil.
func Connect(ctx context.Context, settings config.Kafka, log *slog.Logger) (*Client, error) {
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
	transport := &kafkago.Transport{ClientID: clientID, DialTimeout: dialTimeout, MetadataTTL: requestTimeout, Dial: dial}
	c := &Client{
		brokers:   brokers,
		transport: transport,
		requests:  &kafkago.Client{Addr: kafkago.TCP(brokers...), Transport: transport, Timeout: requestTimeout},
		dialer:    &kafkago.Dialer{ClientID: clientID, Timeout: dialTimeout, DialFunc: dial},
		log:       cmp.Or(log, slog.New(slog.DiscardHandler)),
	}
	if err := c.await(ctx, cmp.Or(settings.ConnectTimeout, config.DefaultConnectTimeout)); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) await(ctx context.Context, timeout time.Duration) error {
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
		return setting.Errorf("cannot reach Kafka at %s within %s (%w): check that it is running, and %s, %s and %s",
			strings.Join(c.brokers, ","), timeout, last, settingBrokers, settingTLS, settingSASL)
	}
	return err
}

// Log returns the log that was given to Connect, or one that discards.
func (c *Client) Log() *slog.Logger { return c.log }

// Failing reports whether an operation has been waiting for Kafka for a while.
func (c *Client) Failing() bool { return c.failing.Load() > 0 }

// Close closes the connections.
func (c *Client) Close() { c.forget() }

// forget drops idle connections and the transport's map of the cluster, which
// it would otherwise trust until its next scheduled refresh.
func (c *Client) forget() { c.transport.CloseIdleConnections() }

// retry calls attempt, with growing pauses, until it succeeds, fails in a way
// that waiting cannot cure, or ctx ends.
func (c *Client) retry(ctx context.Context, doing string, attempt func() error) error {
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
		case IsFatal(err):
			return err
		}
		if advice := refusal(err); advice == nil {
			refusals = 0
		} else if refusals++; refusals > 1 {
			// Asked twice, because a broker that dies during a login looks like one that refuses it.
			return fatalf("%s: %w: %w", doing, err, advice)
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
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
		pause = min(2*pause, longestPause)
	}
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
