// Package stored is the model file: its types, its bytes, and the migration of
// older formats. docs/model-format.md describes it for other readers.
//
// The CBOR tags here are the format. A field may be added, with omitempty and a
// zero value that means what older files meant; none may be renamed or removed.
package stored

// A Kind says which estimators a model has.
type Kind string

// The kinds of model.
const (
	// KindDensity has density networks, blended with templates if it has those.
	KindDensity Kind = "density"
	// KindPaper has the committees of Firth et al. (2003), and perhaps a χ² fit beside them.
	KindPaper Kind = "paper"
	// KindTemplates has only templates, and their p(z).
	KindTemplates Kind = "templates"
	// KindChi2 has only templates, and their least χ².
	KindChi2 Kind = "chi2"
)

// HasPosterior reports whether such a model gives a final p(z).
func (k Kind) HasPosterior() bool { return k == KindDensity || k == KindTemplates }

// HasNetworks reports whether such a model has a committee.
func (k Kind) HasNetworks() bool { return k == KindDensity || k == KindPaper }

// The classes of object.
const (
	ClassGalaxy = "GALAXY"
	ClassStar   = "STAR"
	ClassQuasar = "QSO"
)

// Model is the body of a file of format 2.
type Model struct {
	Kind       Kind       `cbor:"kind"`
	Provenance Provenance `cbor:"provenance"`
	Input      Input      `cbor:"input"`
	// ZeroPoints are the user's, in magnitudes to add to each band.
	ZeroPoints []float32  `cbor:"zero_points"`
	Photometry Photometry `cbor:"photometry"`
	Redshifts  Redshifts  `cbor:"redshifts"`
	// Types are the spectral types of galaxies that the model tells apart.
	Types []string `cbor:"types,omitempty"`
	// Classes starts with ClassGalaxy, or is empty if the model knows only galaxies.
	Classes []string `cbor:"classes,omitempty"`

	Domain    *Domain    `cbor:"domain,omitempty"`
	Templates *Templates `cbor:"templates,omitempty"`
	Density   *Density   `cbor:"density,omitempty"`
	Paper     *Paper     `cbor:"paper,omitempty"`

	Properties *Properties `cbor:"properties,omitempty"`

	Drawing *Drawing `cbor:"drawing,omitempty"`

	HeldOut HeldOut `cbor:"held_out,omitempty"`

	Summary Summary `cbor:"summary"`
	Flags   Flags   `cbor:"flags"`
}

// Redshifts is the grid z_i = exp(i·Step) − 1, for i from 0 to N−1.
type Redshifts struct {
	Step float64 `cbor:"step"`
	N    int     `cbor:"n"`
}

// Photometry describes a survey's usual errors and colours.
type Photometry struct {
	Bands []Band `cbor:"bands"`
	// Order lists the bands from blue to red.
	Order []int `cbor:"order"`
	// Reference lists them by how well they stand in for the I band.
	Reference []int `cbor:"reference"`
	// Bend is the flux at which asinh magnitudes bend, in units of a band's Depth.
	Bend float32 `cbor:"bend"`
	// HopelessError, in magnitudes, is where the networks take a band as not observed.
	HopelessError float32 `cbor:"hopeless_error"`
}

// Band gives a band's usual error, in µJy, as Depth·max(flux/Knee, 1)^Slope.
type Band struct {
	Depth float32 `cbor:"depth"`
	Knee  float32 `cbor:"knee"`
	Slope float32 `cbor:"slope"`
	// Colour is the band's usual magnitude less that of the first reference band.
	Colour float32 `cbor:"colour"`
}

// Domain is where the training set lies.
type Domain struct {
	Magnitudes []Range `cbor:"magnitudes"`
	// Colours, of neighbouring bands, is for a model that has no Mixture.
	Colours []Range  `cbor:"colours,omitempty"`
	Mixture *Mixture `cbor:"mixture,omitempty"`
	Extras  []Range  `cbor:"extras,omitempty"`
	// NoiseAllowance is how many σ a value may lie outside its range without counting.
	NoiseAllowance float32 `cbor:"noise_allowance"`
	// Tilt is each band's mean magnitude less the mean of all bands, for drift.
	Tilt []float32 `cbor:"tilt"`
}

// Mixture is a sum of Gaussians over a row's magnitudes. A row's surprise is the least, over the components, of
//
//	δᵀ(C + N)⁻¹δ + ln(det(C + N)/det(Reference + N)) − 2·LnWeight
//
// where δ is its offset from the Mean, C = Loadings·Loadingsᵀ + Variance, and N is its noise.
// It is (surprise − Limit)/Span outside the domain.
type Mixture struct {
	Components []Component `cbor:"components"`
	Rank       int         `cbor:"rank"`
	// Reference is a variance for each band, by which a band that is not observed adds nothing.
	Reference []float32 `cbor:"reference"`
	// A row with a magnitude below Brightest is first dimmed to it.
	Brightest float32 `cbor:"brightest"`
	Limit     float32 `cbor:"limit"`
	Span      float32 `cbor:"span"`
}

// Component is one Gaussian of a Mixture.
type Component struct {
	LnWeight float32   `cbor:"ln_weight"`
	Mean     []float32 `cbor:"mean"`
	Loadings []float32 `cbor:"loadings"` // [band][rank]
	Variance []float32 `cbor:"variance"` // by band
}

// Range is that of one quantity in the training set, with a margin.
type Range struct {
	Low  float32 `cbor:"low"`
	High float32 `cbor:"high"`
}

// Summary says how a p(z) is described.
type Summary struct {
	// Levels are those of z_quantiles. They include the median and the intervals' ends.
	Levels []float64 `cbor:"levels"`
	// OddsWindow is the half-width, over 1+z, within which odds is the probability.
	OddsWindow float64 `cbor:"odds_window"`
	// In z_pdf, a point that holds under FlatShare ÷ the number of points has the density FlatDensity.
	FlatShare   float32 `cbor:"flat_share,omitempty"`
	FlatDensity float32 `cbor:"flat_density,omitempty"`
	// ClassTypes says that sed_type is star or QSO for a row that is judged to be one.
	ClassTypes bool `cbor:"class_types,omitempty"`
}

// Flags holds the thresholds of the flags.
type Flags struct {
	// A row with fewer than LeastBands has no answer, and with fewer than EnoughBands a flag.
	LeastBands  int `cbor:"least_bands"`
	EnoughBands int `cbor:"enough_bands"`
	// Disagree is in |z_ann − z_template|/(1 + z_ann).
	Disagree float32 `cbor:"disagree"`
	// Peaks are separate if each is ValleyDepth times as dense as a gap that is ValleyWidth wide in ln(1+z).
	ValleyDepth float32 `cbor:"valley_depth"`
	ValleyWidth float64 `cbor:"valley_width"`
	// A p(z) is at the edge with EdgeShare of it in the last EdgePercent of the grid.
	EdgeShare   float32 `cbor:"edge_share"`
	EdgePercent int     `cbor:"edge_percent"`
	// Class is the probability from which a row is taken for a star or a quasar.
	Class float32 `cbor:"class"`
}
