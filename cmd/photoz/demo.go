package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/broker"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/stream"
)

func init() { register(newDemoCommand) }

const (
	demoSurvey = "ubvrih" // and its built-in model
	demoSeed   = 20040101 // not one that the model was trained on
	// demoMarker shows that a folder's files are from an earlier demo, and may be replaced.
	demoMarker = ".photoz-demo"
)

// demo names what the demonstration writes.
type demo struct{ catalogue, release, report string }

func newDemoCommand() *cobra.Command {
	var dir string
	var rows int
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole job on a mock catalogue, with nothing to set up",
		Long: `Simulate a catalogue, start the embedded broker on loopback, and run publish,
serve and export over the Kafka protocol. Then score the exported redshifts
against the true ones. Running it again replaces its earlier files.`,
		Example: `  photoz demo
  photoz demo -o trial --rows 1000000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := demo{filepath.Join(dir, "mock.parquet"), filepath.Join(dir, "release"), filepath.Join(dir, "report.html")}
			if err := d.prepare(dir); err != nil {
				return err
			}
			return d.run(cmd, rows)
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "photoz-demo", "write to this `DIR`")
	cmd.Flags().IntVar(&rows, "rows", 200_000, "simulate `N` galaxies")
	return cmd
}

// prepare removes an earlier demo's files, and never anyone else's.
func (d demo) prepare(dir string) error {
	marker := filepath.Join(dir, demoMarker)
	_, err := os.Stat(marker)
	ours := err == nil
	for _, path := range []string{d.catalogue, d.release, d.report} {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if !ours {
			return fmt.Errorf("%s is in the way, and is not from an earlier demo: choose another folder with -o", path)
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o666)
}

func (d demo) run(cmd *cobra.Command, rows int) error {
	if err := runSimulate(cmd, simulate.Options{Survey: demoSurvey, Rows: rows, Seed: demoSeed}, d.catalogue); err != nil {
		return err
	}
	cmd.PrintErrln("Sending them through the embedded broker: publish, serve, export.")
	served, whole, err := d.stream(cmd.Context())
	if err != nil {
		return err
	}
	summary, err := evaluateFiles(cmd, []string{d.release}, evaluateOptions{report: d.report})
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "\nAccuracy on %d simulated galaxies, with the built-in %s model:\n", summary.Rows, demoSurvey)
	for _, s := range summary.Present() {
		fmt.Fprintf(out, "  %-10s  σ_NMAD %.4f   rms %.4f   outliers %.1f%%\n", s.Name, s.NMAD, s.RMS, 100*s.Outliers)
	}
	fmt.Fprintf(out, "Speed:   %.0f rows/s in serve, %.0f rows/s from file to export (%s kernels)\n",
		float64(rows)/served.Seconds(), float64(rows)/whole.Seconds(), kernel.Path())
	_, err = fmt.Fprintf(out, "Parquet: %s\nReport:  %s\n", d.release, d.report)
	return err
}

// stream returns how long serve took, and how long all three steps did.
func (d demo) stream(ctx context.Context) (served, whole time.Duration, err error) {
	const in, out = "photometry", "redshifts"
	enricher, err := (&engineFlags{model: demoSurvey}).open()
	if err != nil {
		return 0, 0, err
	}
	kafka, err := broker.Start("127.0.0.1:0", "")
	if err != nil {
		return 0, 0, err
	}
	defer kafka.Close()
	cluster, err := stream.Connect(ctx, config.Kafka{Brokers: []string{kafka.Address()}}, nil)
	if err != nil {
		return 0, 0, err
	}
	defer cluster.Close()

	began := time.Now()
	source, err := catalog.Open([]string{d.catalogue}, catalog.Options{})
	if err != nil {
		return 0, 0, err
	}
	defer source.Close()
	if _, err := publishFiles(ctx, cluster, source, publishOptions{PublishOptions: stream.PublishOptions{Topic: in}}); err != nil {
		return 0, 0, err
	}
	drain, serving := stream.ReadOptions{Drain: true}, time.Now()
	if _, err := cluster.Serve(ctx, stream.ServeOptions{In: in, Out: out, ReadOptions: drain}, enricher.Enrich); err != nil {
		return 0, 0, err
	}
	served = time.Since(serving)
	_, err = cluster.Export(ctx, stream.ExportOptions{Topic: out, Dir: d.release, ReadOptions: drain})
	return served, time.Since(began), err
}
