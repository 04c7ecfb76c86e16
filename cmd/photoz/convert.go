package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog/qp"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/job"
)

func init() { register(newConvertCommand) }

type convertFlags struct {
	options    job.ConvertOptions
	output     string
	qp, qpGrid bool
}

func newConvertCommand() *cobra.Command {
	var f convertFlags
	cmd := &cobra.Command{
		Use:   "convert FILE... -o FILE",
		Short: "Write a catalogue in another format, or as a qp ensemble",
		Long: `Convert copies the rows of files or folders to one file, in the format of its
extension. With --qp it writes the distributions of an enriched catalogue as a qp
ensemble for RAIL: -o X.pq gives Xmeta.pq, Xdata.pq and Xancil.pq.`,
		Example: `  photoz convert galaxies.fits -o galaxies.parquet
  photoz convert release --keep id,z_phot -o redshifts.csv
  photoz convert redshifts.parquet --qp -o pdfs.pq`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", outputUsage)
	flags.StringSliceVar(&f.options.Keep, "keep", nil, "the `columns` to copy (default: all)")
	flags.BoolVar(&f.qp, "qp", false, "write a qp ensemble from z_quantiles")
	flags.BoolVar(&f.qpGrid, "qp-grid", false, "write a qp ensemble from z_pdf")
	config.BindFiles(flags, &f.options.Files)
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (f *convertFlags) run(cmd *cobra.Command, paths []string) error {
	switch {
	case f.qp && f.qpGrid:
		return errors.New("--qp and --qp-grid are two sources for an ensemble: give one")
	case f.qp:
		f.options.Ensemble = qp.Quantiles
	case f.qpGrid:
		f.options.Ensemble = qp.Grid
	}
	defer collectEarly()()
	report, finish := jobProgress(cmd, "converting")
	f.options.Files.Stdin, f.options.Progress = cmd.InOrStdin(), report
	done, err := job.Convert(cmd.Context(), paths, f.output, f.options)
	finish()
	switch {
	case err != nil:
		return err
	case f.options.Ensemble == "":
		fmt.Fprintf(cmd.ErrOrStderr(), "%d rows written to %s\n", done.Rows, f.output)
	default:
		fmt.Fprintf(cmd.ErrOrStderr(), "%d rows written; read them with qp.read(%q)\n", done.Rows, f.output)
	}
	if done.StandIns > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d have no distribution and hold the mean of the others, which are marked by ancil[%q]\n", done.StandIns, qp.HasPDF)
	}
	return nil
}
