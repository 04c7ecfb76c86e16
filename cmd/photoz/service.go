package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/stream"
)

// connection holds the flags of every command that talks to Kafka.
type connection struct {
	kafka     config.Kafka
	logFormat string
	logLevel  slog.Level
}

func (c *connection) bind(cmd *cobra.Command) {
	config.BindKafka(cmd.Flags(), &c.kafka)
	cmd.Flags().StringVar(&c.logFormat, "log-format", "text", "write log lines in this `FORMAT`: text or json")
	cmd.Flags().TextVar(&c.logLevel, "log-level", slog.LevelInfo, "log from this `LEVEL` up: debug, info, warn or error")
	mustHave(cmd, "brokers")
}

func mustHave(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
}

func (c *connection) logger(cmd *cobra.Command) (*slog.Logger, error) {
	options := &slog.HandlerOptions{Level: c.logLevel}
	switch c.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	}
	return nil, fmt.Errorf("--log-format is text or json, not %q", c.logFormat)
}

// use runs work with a connection, and then reports the sentence that it returns.
func (c *connection) use(cmd *cobra.Command, work func(*stream.Cluster, *slog.Logger) (string, error)) error {
	log, err := c.logger(cmd)
	if err != nil {
		return err
	}
	cluster, err := stream.Connect(cmd.Context(), c.kafka, log)
	if err != nil {
		return err
	}
	defer cluster.Close()
	report, err := work(cluster, log)
	switch {
	case err != nil:
	case c.logFormat == "json":
		log.Info(report)
	default:
		fmt.Fprintln(cmd.ErrOrStderr(), report)
	}
	return err
}

// service holds the flags that serve and export share.
type service struct {
	connection
	read *stream.ReadOptions
	http string
}

func (s *service) bind(cmd *cobra.Command, read *stream.ReadOptions) {
	s.connection.bind(cmd)
	s.read, read.Explain = read, config.Explain
	flags := cmd.Flags()
	flags.BoolVar(&read.Drain, "drain", false, "stop once everything that was in the topic has been handled")
	flags.BoolVar(&read.SkipLost, "skip-lost", false, "go on from the oldest message when unread ones have been deleted")
	flags.BoolVar(&read.SkipBad, "skip-bad", false, "send bad messages to the dead-letter topic, however many come in a row")
	flags.StringVar(&read.DeadLetter, "dead-letter", "", "send bad messages to this `TOPIC` (default: the enriched topic's name, then .dead)")
	flags.Int64Var(&read.MaxDecodedBytes, "max-decoded-bytes", stream.DefaultMaxDecodedBytes, "a message over `N` bytes once decoded is bad")
	flags.IntVar(&read.MaxBadRun, "max-bad-run", stream.DefaultMaxBadRun, "stop at `N` bad messages in a row, and leave them to be read again")
	flags.StringVar(&s.http, "http", "", "serve /healthz, /readyz and /metrics on this `HOST:PORT`")
}

// run is use with the health and metrics endpoints around it.
func (s *service) run(cmd *cobra.Command, work func(*stream.Cluster) (string, error)) error {
	var listener net.Listener
	if s.http != "" {
		var err error
		if listener, err = net.Listen("tcp", s.http); err != nil {
			return fmt.Errorf("--http: %w", err)
		}
		s.read.Metrics = stream.NewMetrics()
		const patience = 10 * time.Second
		server := &http.Server{Handler: s.read.Metrics.Handler(), ReadTimeout: patience, WriteTimeout: patience}
		defer server.Close()
		go func() { _ = server.Serve(listener) }()
	}
	err := s.use(cmd, func(cluster *stream.Cluster, log *slog.Logger) (string, error) {
		if listener != nil {
			log.Info("serving /healthz, /readyz and /metrics", "address", listener.Addr().String())
		}
		return work(cluster)
	})
	if errors.Is(err, context.Canceled) && !s.read.Drain {
		return nil // asked to stop while still connecting
	}
	return err
}

func bindMessageLimit(flags *pflag.FlagSet, limit *int) {
	flags.IntVar(limit, "max-message-bytes", 0, "write messages of at most `N` bytes (default: the topic's limit)")
}

// deadLetterNote is the part of a report about bad messages, if there were any.
func deadLetterNote(count int64) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" %d bad messages went to the dead-letter topic.", count)
}
