package train

import "github.com/photoz/photoz/model/internal/stored"

// The numbers that a new model stores without learning them. Package stored says what each
// means. To change one changes no stored model's answers.

func defaultSummary() stored.Summary {
	return stored.Summary{OddsWindow: 0.06, FlatShare: 5e-4, FlatDensity: 1e-6, Levels: []float64{
		0.005, 0.025, 0.05, 0.1, 0.16, 0.22, 0.29, 0.36, 0.43, 0.5, 0.57, 0.64, 0.71, 0.78, 0.84, 0.9, 0.95, 0.975, 0.995,
	}}
}

// leastBands is the number below which a row has no colour.
const leastBands = 2

var defaultFlags = stored.Flags{
	LeastBands: leastBands, EnoughBands: 3, Disagree: 0.15, ValleyDepth: 3, ValleyWidth: 0.03, EdgeShare: 0.05, EdgePercent: 2, Class: 0.5,
}

const (
	bendDepths     = 2
	hopelessError  = 8
	noiseAllowance = 2
	inputLimit     = 8
	deepest        = 2.5
	nearShare      = 8e-4
	nearQuasar     = 0.05
	gaussianCutoff = 5e-7
	missingMark    = 2
	fitTolerance   = 2
	leastPoorFit   = 5
	outsideAt      = 0.75
	// The members' scatter adds to the width of their average, and most where a band is missing.
	missingNarrowing = 0.025
)

// outsideBlend leans on the fitter, which does not depend on the training rows being near.
var outsideBlend = stored.Blend{Widen: 1.4, Power: 0.1, Share: 0.3}
