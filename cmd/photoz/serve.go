package main

import (
	"fmt"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/stream"
)

func init() { register(newServeCommand) }

func newServeCommand() *cobra.Command {
	var (
		service service
		engine  engineFlags
		options stream.ServeOptions
	)
	cmd := &cobra.Command{
		Use:   "serve --model MODEL --brokers B --in T --out T",
		Short: "Add redshifts to the rows of a Kafka topic",
		Long: `Read Arrow messages from one topic and write their rows, with redshifts, to
another. No row is lost if serve is killed, and bad messages go to a dead-letter
topic. For more throughput, start the same command more times, up to one for
each partition.`,
		Example: `  photoz serve --model sdss --brokers 127.0.0.1:9092 --in photometry --out redshifts --drain
  photoz serve --model survey.model --brokers kafka:9093 --tls --in photometry --out redshifts --http 127.0.0.1:9464`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.KeyColumn != "" && engine.options.Keep != nil {
				engine.options.Keep = append(engine.options.Keep, options.KeyColumn)
			}
			enricher, err := engine.open()
			if err != nil {
				return err
			}
			options.Workers, options.Check = engine.workers, unitCheck(enricher)
			// Fetching, sending and the garbage collector share the workers' cores.
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(engine.workers, runtime.GOMAXPROCS(0))))
			return service.run(cmd, func(cluster *stream.Cluster) (string, error) {
				s, err := cluster.Serve(cmd.Context(), options, enricher.Enrich)
				return fmt.Sprintf("Served %d rows to %s; group %s had already done %d messages.%s",
					s.Rows, options.Out, s.Group, s.AlreadyDone, deadLetterNote(s.DeadLetters)), err
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.In, "in", "", "read this `TOPIC`")
	flags.StringVar(&options.Out, "out", "", "write to this `TOPIC`")
	flags.StringVar(&options.Group, "group", "", "the consumer `GROUP`; a new one serves the whole topic again (default: photoz:IN:OUT)")
	flags.StringVar(&options.KeyColumn, "key-column", "", "put each message's key in a new `COLUMN`")
	flags.StringVar((*string)(&options.KeyType), "key-type", "", "the `TYPE` of the keys: text, binary, or int64 for 8 big-endian bytes (default: text)")
	flags.DurationVar(&options.SessionTimeout, "session-timeout", stream.DefaultSessionTimeout, "hand on the partitions of a process that is silent this long")
	flags.DurationVar(&options.ShutdownTimeout, "shutdown-timeout", stream.DefaultShutdownTimeout, "when told to stop, give the work under way this long")
	bindMessageLimit(flags, &options.MaxMessageBytes)
	engine.bind(flags)
	service.bind(cmd, &options.ReadOptions)
	mustHave(cmd, "model", "in", "out")
	return cmd
}

// unitCheck refuses rows that cannot be in the unit that they are read in.
func unitCheck(enricher *model.Enricher) func(arrow.RecordBatch) error {
	return func(rows arrow.RecordBatch) error {
		reading, err := enricher.Reading(rows.Schema())
		if err != nil {
			return err
		}
		return reading.Check(rows)
	}
}
