package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/schema"
)

// The recipes.
const (
	// RecipeDefault blends density networks with calibrated templates.
	RecipeDefault = "default"
	// RecipePaper is the method of Firth, Lahav & Somerville (2003) and nothing more.
	RecipePaper = "paper"
)

// TrainOptions set up [Train]. The zero value is the default recipe on native columns.
type TrainOptions struct {
	Survey string // a preset's name
	Recipe string
	Seed   uint64
	Input  schema.Options
	// Extras are numeric columns that the networks see beside the bands.
	Extras []string
	// Note is shown on the model's card.
	Note string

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

	// Architecture, like "5:6:6:6:1", and Iterations are for the paper's recipe.
	Architecture string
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

const (
	paperMembers    = 5
	paperIterations = 1000
	maxMembers      = 100
	maxIterations   = 1_000_000
	maxEpochs       = 100_000
	maxStep         = 0.05
	maxZeroPoint    = 10 // magnitudes
)

func (o *TrainOptions) members(usual int) int { return cmp.Or(o.Members, usual) }
func (o *TrainOptions) iterations() int       { return cmp.Or(o.Iterations, paperIterations) }
func (o *TrainOptions) workers() int          { return cmp.Or(o.Workers, runtime.GOMAXPROCS(0)) }

func (o *TrainOptions) validate() error {
	paper := o.Recipe == RecipePaper
	switch {
	case !paper && o.Recipe != RecipeDefault:
		return fmt.Errorf("unknown recipe %q: it is %q or %q", o.Recipe, RecipeDefault, RecipePaper)
	case !paper && (o.Architecture != "" || o.Iterations != 0):
		return errors.New("--architecture and --iterations set up the paper's networks: add --recipe paper")
	case paper && (o.Compact || o.Epochs != 0):
		return errors.New("--compact and --epochs are for the default recipe: drop them or --recipe paper")
	case o.Epochs < 0 || o.Epochs > maxEpochs:
		return fmt.Errorf("--epochs is %d: it must be from 1 to %d", o.Epochs, maxEpochs)
	case o.Members < 0 || o.Members > maxMembers:
		return fmt.Errorf("--members is %d: it must be from 1 to %d", o.Members, maxMembers)
	case o.Iterations < 0 || o.Iterations > maxIterations:
		return fmt.Errorf("--iterations is %d: it must be from 1 to %d", o.Iterations, maxIterations)
	case o.Workers < 0:
		return fmt.Errorf("--workers is %d: it cannot be negative", o.Workers)
	case o.ErrorFloor != nil && !(*o.ErrorFloor >= 0 && *o.ErrorFloor <= 1):
		return fmt.Errorf("--error-floor is %g: it must be from 0 to 1 magnitude", *o.ErrorFloor)
	case !(o.ZMax >= 0 && o.ZStep >= 0):
		return errors.New("--z-max and --z-step must be positive")
	case o.ZStep > maxStep:
		return fmt.Errorf("--z-step is %g: a grid coarser than %g in ln(1+z) cannot hold a p(z)", o.ZStep, maxStep)
	}
	return o.Input.Validate()
}

// withZeroPoints gives stored, with the bands that are named replaced.
func withZeroPoints(stored []float32, named map[string]float64, layout schema.Layout) ([]float32, error) {
	shifts := make([]float32, len(layout.Bands))
	copy(shifts, stored)
	for band, shift := range named {
		b, err := layout.Band(band)
		if err != nil {
			return nil, fmt.Errorf("--zero-point: %w", err)
		}
		if !(math.Abs(shift) <= maxZeroPoint) {
			return nil, fmt.Errorf("--zero-point %s=%g: it is a correction to add to the magnitudes, of at most %d", band, shift, maxZeroPoint)
		}
		shifts[b] = float32(shift)
	}
	return shifts, nil
}
