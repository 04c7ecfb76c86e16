package main

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/catalog/qp"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/pipeline"
)

func init() { register(newConvertCommand) }

type convertFlags struct {
	files      catalog.Options
	output     string
	keep       []string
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
	flags.StringSliceVar(&f.keep, "keep", nil, "the `columns` to copy (default: all)")
	flags.BoolVar(&f.qp, "qp", false, "write a qp ensemble from z_quantiles")
	flags.BoolVar(&f.qpGrid, "qp-grid", false, "write a qp ensemble from z_pdf")
	config.BindFiles(flags, &f.files)
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (f *convertFlags) run(cmd *cobra.Command, paths []string) error {
	if err := catalog.CheckOutput(f.output); err != nil {
		return err
	}
	defer collectEarly()()
	f.files.Stdin = cmd.InOrStdin()
	source, err := catalog.Open(paths, f.files)
	if err != nil {
		return err
	}
	defer source.Close()
	if f.qp || f.qpGrid {
		return f.toEnsemble(cmd, source)
	}
	if err := source.CheckNotInput(f.output); err != nil {
		return err
	}
	rows, err := copyRows(cmd, source, f.keep, catalogueAt(f.output))
	if err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d rows written to %s\n", rows, f.output)
	}
	return err
}

func (f *convertFlags) toEnsemble(cmd *cobra.Command, source *catalog.Source) error {
	form := qp.Quantiles
	if f.qpGrid {
		form = qp.Grid
	}
	files, err := qp.Files(f.output)
	if err != nil {
		return err
	}
	if err := source.CheckNotInput(files...); err != nil {
		return err
	}
	if err := form.Check(source.Schema()); err != nil {
		return source.Explain(err)
	}
	columns := slices.Clone(f.keep)
	if columns == nil {
		for _, field := range source.Schema().Fields() {
			if !arrow.IsNested(field.Type.ID()) {
				columns = append(columns, field.Name)
			}
		}
	}
	var ensemble *qp.Writer
	rows, err := copyRows(cmd, source, append(columns, form.Column), func(schema *arrow.Schema) (_ destination, err error) {
		ensemble, err = qp.Create(f.output, schema, form)
		return ensemble, err
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%d rows written; read them with qp.read(%q)\n", rows, f.output)
	if ensemble.StandIns > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d have no distribution and hold a flat one; select the others by ancil[%q]\n", ensemble.StandIns, qp.HasPDF)
	}
	return nil
}

// copyRows reads and writes at the same time.
func copyRows(cmd *cobra.Command, source *catalog.Source, columns []string, create func(*arrow.Schema) (destination, error)) (int64, error) {
	out := &lateOutput{create: create, progress: newProgress(cmd, source.Rows(), "converting")}
	batches := source.Batches(func(*arrow.Schema) ([]string, error) { return columns, nil })
	unchanged := func(batch arrow.RecordBatch) (arrow.RecordBatch, error) { return batch, nil }
	err := out.finish(cmd.Context(), pipeline.Ordered(cmd.Context(), 1, batches, unchanged, out.write))
	return out.rows, err
}
