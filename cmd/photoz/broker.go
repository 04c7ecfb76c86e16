package main

import (
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/internal/broker"
)

func init() { register(newBrokerCommand) }

func newBrokerCommand() *cobra.Command {
	var listen, data string
	cmd := &cobra.Command{
		Use:   "broker",
		Short: "Run an embedded Kafka broker, for trials and tests",
		Long: `Run a one-node Kafka broker until it is interrupted. It has no replication and
no access control, and without --data it keeps every message in memory. Use
Apache Kafka for real work.`,
		Example: `  photoz broker &
  photoz broker --listen 127.0.0.1:19092 --data broker-data`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Clients are told to come back to this address, so it must be one that they can use.
			if host, _, err := net.SplitHostPort(listen); err != nil || host == "" || net.ParseIP(host).IsUnspecified() {
				return fmt.Errorf("--listen: %q is not one address that clients can reach, such as 127.0.0.1:9092", listen)
			}
			b, err := broker.Start(listen, data)
			if err != nil {
				return err
			}
			defer b.Close()
			fmt.Fprintf(cmd.ErrOrStderr(), "The broker is listening on %s.\n", b.Address())
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:9092", "listen on this `HOST:PORT`")
	cmd.Flags().StringVar(&data, "data", "", "keep topics and offsets in this `DIR`, so that they outlive the broker")
	return cmd
}
