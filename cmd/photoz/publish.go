package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/stream"
)

func init() { register(newPublishCommand) }

type publishOptions struct {
	stream.PublishOptions
	files catalog.Options
	run   string
}

func newPublishCommand() *cobra.Command {
	var (
		connection connection
		options    publishOptions
	)
	cmd := &cobra.Command{
		Use:   "publish FILE... --brokers B --topic T",
		Short: "Send the rows of catalogue files to a Kafka topic",
		Long: `Send every row of the files to a topic, as Arrow messages. A row is known by its
file's content and its place in the file, so an interrupted publish can simply be
run again: export drops the repeats. To have the same rows exported again, give
the run a new label. Nothing is sent from a file that cannot be read to its end.`,
		Example: `  photoz publish galaxies.parquet --brokers 127.0.0.1:9092 --topic photometry
  photoz publish tracts/*.fits --brokers 127.0.0.1:9092 --topic photometry --partitions 8 --run dr2`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the files to publish")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			options.files.Stdin = cmd.InOrStdin()
			source, err := catalog.Open(args, options.files)
			if err != nil {
				return err
			}
			defer source.Close()
			if options.Reading, err = describeReading(args, source, options.files); err != nil {
				return err
			}
			return connection.use(cmd, func(cluster *stream.Cluster, _ *slog.Logger) (string, error) {
				bar := newProgress(cmd, source.Rows(), "publishing")
				defer bar.Finish()
				options.Progress = bar.Add
				rows, err := publishFiles(cmd.Context(), cluster, source, options)
				return fmt.Sprintf("Published %d rows to %s.", rows, options.Topic), err
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Topic, "topic", "", "write to this `TOPIC`")
	flags.StringVar(&options.run, "run", "", "a `LABEL` that makes these rows new, though the same file was published before")
	flags.IntVar(&options.Partitions, "partitions", 0, "create the topic, if it is missing, with `N` partitions (default: the broker's)")
	flags.IntVar(&options.MessageRows, "message-rows", stream.DefaultMessageRows, "put at most `N` rows in a message")
	bindMessageLimit(flags, &options.MaxMessageBytes)
	config.BindFiles(flags, &options.files)
	connection.bind(cmd)
	mustHave(cmd, "topic")
	return cmd
}

func publishFiles(ctx context.Context, cluster *stream.Cluster, source *catalog.Source, options publishOptions) (total int64, err error) {
	publisher, err := cluster.NewPublisher(ctx, options.PublishOptions)
	if err != nil {
		return 0, err
	}
	label := options.run
	if options.files.HDU != "" {
		label += "#" + options.files.HDU // two tables of one file are different rows
	}
	// A change of schema would split the exported data set.
	for _, file := range source.FilesAlike() {
		digest, err := file.Digest()
		if err != nil {
			return total, err
		}
		rows, err := publishFile(ctx, publisher, stream.FileSource(digest, label), file)
		if total += rows; err != nil {
			return total, err
		}
	}
	return total, nil
}

// publishFile reads a file twice. A repair would change its digest, and so
// make new rows of any that were sent before the fault.
func publishFile(ctx context.Context, publisher *stream.Publisher, name string, file *catalog.Source) (int64, error) {
	verified, err := publisher.Verify(ctx, name, file.Batches(nil))
	if err != nil {
		return 0, fmt.Errorf("%w (nothing of %s was sent)", err, file.Name())
	}
	rows, err := publisher.Publish(ctx, name, file.Batches(nil))
	if err == nil && rows != verified {
		err = fmt.Errorf("%s changed from %d to %d rows while it was sent: publish it, once it is complete, to a new topic", file.Name(), verified, rows)
	}
	return rows, err
}
