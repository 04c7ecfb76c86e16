package model

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/model/internal/train"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// A Recipe is a way to build a model.
type Recipe string

// The recipes.
const (
	// RecipeDefault blends density networks with calibrated templates.
	RecipeDefault Recipe = "default"
	// RecipePaper is the method of Firth, Lahav & Somerville (2003) and nothing more.
	RecipePaper Recipe = "paper"
)

// TrainOptions set up [Train]. The zero value is the default recipe on native columns.
// An option that would have no effect is an error.
type TrainOptions struct {
	Survey string // a preset's name
	Recipe Recipe
	Seed   uint64
	Input  schema.Options
	// Extras are numeric columns that the networks see beside the bands.
	Extras []string
	// Note is shown on the model's card.
	Note string
	// Target is the catalogue that the model will be applied to, of any size. Train reads it once,
	// releases each batch, keeps a random sample of its photometry and never reads its labels.
	// Training rows are weighted to resemble it; without them it calibrates the templates.
	Target iter.Seq2[arrow.RecordBatch, error]

	// Filters give curves by band, in place of the preset's.
	Filters map[string]fitter.Filter
	// Templates names a built-in set of SEDs, and SEDs adds the user's own.
	// With neither, the recipe chooses.
	Templates   string
	SEDs        []fitter.SED
	Interpolate int
	Av          []float64
	NoIGM       bool
	// ErrorFloor, in magnitudes, replaces the floors that the recipe would use.
	ErrorFloor *float64
	// ZeroPoints are magnitudes to add, by band, in training and ever after.
	ZeroPoints map[string]float64
	// ZMax and ZStep, in ln(1+z), replace the preset's grid.
	ZMax, ZStep float64

	// Architecture, like {5, 6, 6, 6, 1}, and Iterations are for the paper's recipe.
	Architecture nn.Architecture
	Iterations   int
	Members      int
	// Epochs replaces the number of times that the default recipe's networks see each row.
	Epochs int
	// Compact makes the default recipe use smaller networks and fewer templates.
	Compact bool

	// Workers bounds the goroutines. The model does not depend on it.
	Workers int
	// Progress, if set, is called as the networks train, by one goroutine at a time.
	Progress func(done, total int)
}

// Train builds a model from objects of known redshift, and releases each batch.
// With nil batches it builds a template-only model from the filter curves.
// The same rows, options and seed give the same model on one machine.
func Train(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error], o TrainOptions) (*Model, error) {
	recipe := cmp.Or(o.Recipe, RecipeDefault)
	if recipe != RecipeDefault && recipe != RecipePaper {
		return nil, setting.Errorf("%s is %q: it must be %s or %s", setting.Name("Recipe"), recipe, RecipeDefault, RecipePaper)
	}
	built, err := train.Run(ctx, batches, train.Config{
		Survey: o.Survey, Paper: recipe == RecipePaper, Seed: o.Seed, Input: o.Input, Extras: o.Extras, ZeroPoints: o.ZeroPoints, Target: o.Target,
		Filters: o.Filters, Library: o.Templates, SEDs: o.SEDs, Interpolate: o.Interpolate, Av: o.Av, NoIGM: o.NoIGM, ErrorFloor: o.ErrorFloor,
		ZMax: o.ZMax, ZStep: o.ZStep,
		Architecture: o.Architecture, Iterations: o.Iterations, Members: o.Members, Epochs: o.Epochs, Compact: o.Compact,
		Workers: cmp.Or(o.Workers, runtime.GOMAXPROCS(0)), Progress: o.Progress,
	})
	if err != nil {
		return nil, err
	}
	built.Provenance.Recipe, built.Provenance.Note = string(recipe), o.Note
	// By way of its file, so that a model just trained is exactly the one that will be loaded.
	file, err := stored.Encode(built)
	if err != nil {
		return nil, err
	}
	return Read(bytes.NewReader(file))
}
