package stream

import (
	"context"
	"log/slog"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/stream/internal/kafka"
)

// Cluster is a connection to Kafka. It is safe for concurrent use.
type Cluster struct {
	client *kafka.Client
	log    *slog.Logger
}

// Connect waits for a broker to answer, for at most the connect timeout. From
// then on outages are waited out, and reported to log, which may be nil.
func Connect(ctx context.Context, settings config.Kafka, log *slog.Logger) (*Cluster, error) {
	client, err := kafka.Connect(ctx, settings, log)
	if err != nil {
		return nil, err
	}
	return &Cluster{client, client.Log()}, nil
}

// Close closes the connections.
func (c *Cluster) Close() { c.client.Close() }
