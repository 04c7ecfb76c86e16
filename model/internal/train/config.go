package train

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// Config is what model.TrainOptions documents.
type Config struct {
	Survey     string
	Paper      bool
	Seed       uint64
	Input      schema.Options
	Extras     []string
	ZeroPoints map[string]float64
	Target     iter.Seq2[arrow.RecordBatch, error]

	Filters     map[string]fitter.Filter
	Library     string
	SEDs        []fitter.SED
	Interpolate int
	Av          []float64
	NoIGM       bool
	ErrorFloor  *float64
	ZMax, ZStep float64

	Architecture                nn.Architecture
	Iterations, Members, Epochs int
	Compact                     bool

	Workers  int
	Progress func(done, total int)
}

// The fields of model.TrainOptions that errors name.
const (
	settingArchitecture setting.Name = "Architecture"
	settingAv           setting.Name = "Av"
	settingBands        setting.Name = "Bands"
	settingCompact      setting.Name = "Compact"
	settingEpochs       setting.Name = "Epochs"
	settingErrorFloor   setting.Name = "ErrorFloor"
	settingExtras       setting.Name = "Extras"
	settingFilters      setting.Name = "Filters"
	settingInterpolate  setting.Name = "Interpolate"
	settingIterations   setting.Name = "Iterations"
	settingMembers      setting.Name = "Members"
	settingNoIGM        setting.Name = "NoIGM"
	settingRecipe       setting.Name = "Recipe"
	settingSEDs         setting.Name = "SEDs"
	settingSurvey       setting.Name = "Survey"
	settingTemplates    setting.Name = "Templates"
	settingWorkers      setting.Name = "Workers"
	settingZColumn      setting.Name = "ZColumn"
	settingZMax         setting.Name = "ZMax"
	settingZStep        setting.Name = "ZStep"
)

const (
	maxMembers    = 100
	maxIterations = 1_000_000
	maxEpochs     = 100_000
	maxStep       = 0.05
)

// A use says whether a setting was given.
type use struct {
	name  setting.Name
	given bool
}

func (c *Config) paperSettings() []use {
	return []use{{settingArchitecture, c.Architecture != nil}, {settingIterations, c.Iterations != 0}}
}

func (c *Config) densitySettings() []use {
	return []use{{settingCompact, c.Compact}, {settingEpochs, c.Epochs != 0}}
}

func (c *Config) networkSettings() []use {
	return append(append(c.paperSettings(), c.densitySettings()...), use{settingMembers, c.Members != 0}, use{settingExtras, len(c.Extras) > 0})
}

func (c *Config) fitterSettings() []use {
	return []use{
		{settingTemplates, c.Library != ""}, {settingSEDs, c.SEDs != nil}, {settingAv, c.Av != nil},
		{settingInterpolate, c.Interpolate != 0}, {settingNoIGM, c.NoIGM}, {settingErrorFloor, c.ErrorFloor != nil},
	}
}

// refuse reports the first of the settings that was given, though it would have no effect.
func refuse(settings []use, why error) error {
	for _, s := range settings {
		if s.given {
			return setting.Errorf("%s %w", s.name, why)
		}
	}
	return nil
}

func (c *Config) validate() error {
	misplaced := refuse(c.paperSettings(), setting.Errorf("sets up the paper's networks: add %s", settingRecipe.To("paper")))
	if c.Paper {
		misplaced = refuse(c.densitySettings(), setting.Errorf("is for the default recipe: drop it, or %s", settingRecipe.To("paper")))
	}
	switch {
	case misplaced != nil:
		return misplaced
	case c.Epochs < 0 || c.Epochs > maxEpochs:
		return setting.Errorf("%s is %d: it must be from 1 to %d", settingEpochs, c.Epochs, maxEpochs)
	case c.Members < 0 || c.Members > maxMembers:
		return setting.Errorf("%s is %d: it must be from 1 to %d", settingMembers, c.Members, maxMembers)
	case c.Iterations < 0 || c.Iterations > maxIterations:
		return setting.Errorf("%s is %d: it must be from 1 to %d", settingIterations, c.Iterations, maxIterations)
	case c.Workers < 0:
		return setting.Errorf("%s is %d: it cannot be negative", settingWorkers, c.Workers)
	case c.ErrorFloor != nil && !(*c.ErrorFloor >= 0 && *c.ErrorFloor <= 1):
		return setting.Errorf("%s is %g: it must be from 0 to 1 magnitude", settingErrorFloor, *c.ErrorFloor)
	case !(c.ZMax >= 0 && c.ZStep >= 0):
		return setting.Errorf("%s and %s must be positive", settingZMax, settingZStep)
	case c.ZStep > maxStep:
		return setting.Errorf("%s is %g: a grid coarser than %g in ln(1+z) cannot hold a p(z)", settingZStep, c.ZStep, maxStep)
	}
	return c.Input.Validate()
}
