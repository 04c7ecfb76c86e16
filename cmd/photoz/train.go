package main

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/atomicfile"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
)

func init() { register(newTrainCommand) }

type trainFlags struct {
	model.TrainOptions
	files                catalog.Options
	output, architecture string
	curves               curveFlags
	floor                float64
	zeroPoints           config.ZeroPoints
	targets              []string

	sources []*catalog.Source
	reading *catalog.Source // the file to blame for an error
}

func newTrainCommand() *cobra.Command {
	var t trainFlags
	cmd := &cobra.Command{
		Use:   "train [FILE...] -o MODEL",
		Short: "Build a model from galaxies of known redshift",
		Long: "Train fits networks and calibrates templates on catalogues that have a z_spec column, and prints the\n" +
			"model's card with its validation scores. With no file it builds a template-only model from filter curves.",
		Example: "  photoz train spectra.parquet --survey sdss -o sdss.model\n" +
			"  photoz train spectra.fits --filter g=g.res --filter r=r.res --filter i=i.res -o mine.model\n" +
			"  photoz train --survey lsst -o templates.model",
		RunE: t.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&t.output, "output", "o", "", "the model `FILE` to write")
	flags.StringVar(&t.Survey, "survey", "", "a preset: "+strings.Join(schema.PresetNames(), ", "))
	flags.StringVar((*string)(&t.Recipe), "recipe", string(model.RecipeDefault), "default, or paper for the method of Firth et al. (2003)")
	flags.Uint64Var(&t.Seed, "seed", 1, "the seed of every random choice")
	flags.StringSliceVar(&t.Extras, "extra", nil, "numeric `COLUMNS` that the networks see beside the bands")
	flags.StringVar(&t.Note, "note", "", "a line for the model's card")
	t.curves.bind(flags)
	flags.StringArrayVar(&t.targets, "target", nil, "fit the model to the catalogue `FILE` that it will be applied to, whose labels are not read; repeatable")
	flags.StringVar(&t.Templates, "templates", "", "a built-in `SET` of SEDs: cww (4), cwwsb (8) or cosmos (31); by default the recipe chooses")
	flags.IntVar(&t.Interpolate, "interpolate", 0, "the number of mixtures between neighbouring SEDs")
	flags.Float64SliceVar(&t.Av, "av", nil, "`VALUES` of A_V for Calzetti dust, such as 0,0.4,0.8,1.2")
	flags.BoolVar(&t.NoIGM, "no-igm", false, "leave out absorption by the intergalactic medium")
	flags.Float64Var(&t.floor, "error-floor", 0, "`MAG` to add in quadrature to the fitter's errors; by default the recipe chooses")
	flags.Float64Var(&t.ZMax, "z-max", 0, "the grid's highest redshift; by default the preset's, or more if the training set needs it, or with none as far as the bands see")
	flags.Float64Var(&t.ZStep, "z-step", 0, "the grid's step in ln(1+z); by default the recipe chooses")
	flags.StringVar(&t.architecture, "architecture", "", "the paper's networks, such as 5:6:6:6:1")
	flags.IntVar(&t.Iterations, "iterations", 0, "L-BFGS iterations of the paper's networks (default 1000)")
	flags.IntVar(&t.Members, "members", 0, "the networks in a committee; by default the recipe chooses")
	flags.BoolVar(&t.Compact, "compact", false, "use smaller networks and fewer templates: faster, and nearly as accurate")
	flags.IntVar(&t.Epochs, "epochs", 0, "passes of the default networks over the rows; by default 500, or fewer for a large set")
	flags.IntVar(&t.Workers, "workers", 0, "goroutines to train on (default every core)")
	t.zeroPoints.Bind(flags)
	config.BindInput(flags, &t.Input)
	config.BindLabels(flags, &t.Input)
	config.BindFiles(flags, &t.files)
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (t *trainFlags) run(cmd *cobra.Command, paths []string) error {
	if cmd.Flags().Changed("error-floor") {
		t.ErrorFloor = &t.floor
	}
	if len(paths)+len(t.targets) == 0 && !reflect.ValueOf(t.files).IsZero() {
		return errors.New("--hdu, --names, --delimiter and --decimal say how to read a training or target file, and none is named")
	}
	if err := t.curves.read(&t.TrainOptions); err != nil {
		return err
	}
	var err error
	if t.ZeroPoints, err = t.zeroPoints.ByBand(); err != nil {
		return err
	}
	if t.architecture != "" {
		if t.Architecture, err = nn.ParseArchitecture(t.architecture); err != nil {
			return err
		}
	}
	out, err := atomicfile.Create(t.output)
	if err != nil {
		return err
	}
	defer out.Discard()

	t.files.Stdin = cmd.InOrStdin()
	defer t.closeSources()
	batches, err := t.open(paths)
	if err != nil {
		return err
	}
	if t.Target, err = t.open(t.targets); err != nil {
		return err
	}
	if err := t.curves.readFilterFile(&t.TrainOptions, t.sources); err != nil {
		return err
	}
	bar, shown := newProgress(cmd, 100, "training"), 0
	t.Progress = func(done, total int) {
		bar.Add(100*done/total - shown)
		shown = 100 * done / total
	}
	m, err := model.Train(cmd.Context(), batches, t.TrainOptions)
	bar.Finish()
	if err != nil && t.reading != nil {
		return t.reading.Explain(err)
	}
	if err != nil {
		return err
	}
	if err := m.Write(out); err != nil {
		return err
	}
	if err := out.Commit(); err != nil {
		return err
	}
	fmt.Fprint(cmd.ErrOrStderr(), m.Card())
	return nil
}

// open gives the batches of some files, one file after another, or nil for no files.
func (t *trainFlags) open(paths []string) (iter.Seq2[arrow.RecordBatch, error], error) {
	if len(paths) == 0 {
		return nil, nil
	}
	source, err := catalog.Open(paths, t.files)
	if err != nil {
		return nil, err
	}
	t.sources = append(t.sources, source)
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, file := range source.Files() {
			for batch, err := range file.Batches(nil) {
				if !yield(batch, err) {
					if err == nil {
						t.reading = file
					}
					return
				}
			}
		}
	}, source.CheckNotInput(t.output)
}

func (t *trainFlags) closeSources() {
	for _, source := range t.sources {
		_ = source.Close() // they were only read
	}
}
