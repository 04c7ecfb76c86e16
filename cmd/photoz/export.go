package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/stream"
)

func init() { register(newExportCommand) }

func newExportCommand() *cobra.Command {
	var (
		service service
		options stream.ExportOptions
	)
	cmd := &cobra.Command{
		Use:   "export --brokers B --topic T -o DIR",
		Short: "Keep a topic's rows in a Parquet data set, each exactly once",
		Long: `Write the rows of a topic to a folder of Parquet files, each row exactly once.
The folder can be read at any moment, and export can be killed and started again
at any moment. When the group, the model, the settings or the columns change, the
new rows go to a sibling folder: DIR-2, DIR-3 and so on.`,
		Example: `  photoz export --brokers 127.0.0.1:9092 --topic redshifts -o release --drain`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return service.run(cmd, func(cluster *stream.Cluster) (string, error) {
				summary, err := cluster.Export(cmd.Context(), options)
				return describeExport(summary), err
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Topic, "topic", "", "read this `TOPIC`")
	flags.StringVarP(&options.Dir, "output", "o", "", "write to this `DIR`")
	flags.StringVar(&options.Format, "file-format", stream.FormatParquet, "write files in this `FORMAT`: parquet or arrow")
	flags.Int64Var(&options.FileBytes, "file-bytes", stream.DefaultFileBytes, "finish a file once it has `N` bytes")
	flags.DurationVar(&options.FileAge, "file-age", stream.DefaultFileAge, "finish a file once it is this old")
	service.bind(cmd, &options.ReadOptions)
	mustHave(cmd, "topic", "output")
	return cmd
}

func describeExport(s stream.ExportSummary) string {
	text := fmt.Sprintf("Exported %d rows", s.Rows)
	if s.Files > 0 {
		text += " to " + strings.Join(s.Dirs, " and ")
	}
	text += fmt.Sprintf("; %d messages were already done.", s.AlreadyDone)
	if s.Replays > 0 {
		text += fmt.Sprintf(" Dropped %d replayed rows (to export a file's rows again, publish it with a new --run label).", s.Replays)
	}
	return text + deadLetterNote(s.DeadLetters)
}
