package stored

// Templates is the fitter's part of a model.
type Templates struct {
	List []Template `cbor:"list"`
	// Flux is indexed [template][redshift][band]. Only a cell's colours count.
	Flux Floats `cbor:"flux"`
	// Floor is each band's error, as a fraction of its flux, that is added in quadrature.
	Floor    []float32 `cbor:"floor,omitempty"`
	Prior    *Prior    `cbor:"prior,omitempty"`
	Mismatch *Mismatch `cbor:"mismatch,omitempty"`
	// Blur smooths the p(z) of a template-only model. Each grid point gains these multiples of the points
	// that are 1, 2, … away on each side. The grid is mirrored at its ends.
	Blur []float32 `cbor:"blur,omitempty"`
	// Stride, unless 0, is the distance between the redshifts that are scored; the fit is interpolated between them.
	// QuasarStride, unless 0, replaces it for the quasars' templates.
	// GalaxyEnd, unless 0, is the redshift's number from which only quasars are tried.
	Stride       int `cbor:"stride,omitempty"`
	QuasarStride int `cbor:"quasar_stride,omitempty"`
	GalaxyEnd    int `cbor:"galaxy_end,omitempty"`
	// The fit's p(z) is raised to the power (degrees of freedom + Tolerance)/χ², where that is below 1.
	Tolerance float32 `cbor:"tolerance"`
	// PoorFit is the χ² per degree of freedom from which a row is flagged.
	PoorFit float32 `cbor:"poor_fit"`
	// PoorQuasarFit, unless 0, replaces it for a row that is judged to be a quasar.
	PoorQuasarFit float32 `cbor:"poor_quasar_fit,omitempty"`
	// Residual is each band's mean magnitude less the best template's, in training.
	Residual []float32 `cbor:"residual"`
}

// Template names one row of the grid.
type Template struct {
	Name string  `cbor:"name"`
	Type string  `cbor:"type"`
	Av   float64 `cbor:"av,omitempty"`
	// Class is empty for a galaxy.
	Class string `cbor:"class,omitempty"`
	// Sketch is its rest-frame f_ν at the wavelengths of [Drawing].
	Sketch Floats `cbor:"sketch,omitempty"`
}

// Prior tabulates log₂ of each cell's probability at eight magnitudes.
type Prior struct {
	Brightest float32 `cbor:"brightest"`
	Step      float32 `cbor:"step"`
	Log2      Floats  `cbor:"log2"` // [template][redshift][magnitude]
}

// Mismatch is the templates' own error. With it, the best template at each redshift has the likelihood
//
//	(1 + χ²/Tails)^(−(Tails + bands − 1)/2) · √(Πw / (1 + Σwf²)),    w = log₂e/2 / (σ² + (Floor² + Error²)·f²)
type Mismatch struct {
	// Span is the number of neighbouring redshifts that share their errors.
	Span  int     `cbor:"span"`
	Error Floats  `cbor:"error"` // [span][band], as a fraction of the flux
	Tails float32 `cbor:"tails"`
}

// Network is a multi-layer perceptron.
type Network struct {
	Widths []int  `cbor:"widths"`
	Hidden string `cbor:"hidden"`
	Output string `cbor:"output"`
	// Weights has, layer by layer and node by node, a weight for each input and then the bias.
	Weights Floats `cbor:"weights"`
}

// activations names the values of Network.Hidden and Output, in the order of format 1's numbers.
var activations = []string{"linear", "logistic", "swish", "hard_swish"}

// Scaling standardises the networks' inputs.
type Scaling struct {
	Inputs []Scale `cbor:"inputs"`
	// Limit bounds a standardised input, so that junk cannot drive a network far.
	Limit float32 `cbor:"limit"`
}

// Scale maps x to (x − Centre)/Spread.
type Scale struct {
	Centre float32 `cbor:"centre"`
	Spread float32 `cbor:"spread"`
}

// The sets of probabilities that density networks can give after their Gaussians.
const (
	HeadType  = "type"  // over Model.Types
	HeadClass = "class" // over Model.Classes
)

// Density is a committee whose members give Gaussians in ln(1+z), and then each of Heads.
type Density struct {
	Members   []Network `cbor:"members"`
	Gaussians int       `cbor:"gaussians"`
	Heads     []string  `cbor:"heads,omitempty"`
	Scaling   Scaling   `cbor:"scaling"`
	// Deepest, unless 0, says that the networks see each error against the survey's usual one, and
	// that such an input is at least −Deepest, so that all much deeper imaging looks alike to them.
	Deepest float32 `cbor:"deepest,omitempty"`
	// MissingMark is the input that stands for a missing band, error or extra input.
	MissingMark float32 `cbor:"missing_mark"`
	// Target is the scale of ln(1+z), and MinSigma is added to every width.
	Target   Scale   `cbor:"target"`
	MinSigma float32 `cbor:"min_sigma"`
	// A Gaussian may end where it gives a point of the grid less than Cutoff of its member's probability.
	Cutoff float32 `cbor:"cutoff,omitempty"`
	// A row inside the domain has no probability past Templates.GalaxyEnd if the networks give it under NearShare there,
	// and under NearQuasar of being a quasar. The quasars' templates are not tried for such a row.
	NearShare  float32 `cbor:"near_share,omitempty"`
	NearQuasar float32 `cbor:"near_quasar,omitempty"`
	// StarWidth is that of the p(z) of a row that is judged to be a star. If it is 0, the Gaussians describe stars too.
	StarWidth float32 `cbor:"star_width,omitempty"`

	// The blend goes from Inside to Outside as a row goes OutsideAt magnitudes out of the domain.
	// Outside.Widen is a factor on Inside's.
	Inside    Blend   `cbor:"inside"`
	Outside   Blend   `cbor:"outside"`
	OutsideAt float32 `cbor:"outside_at"`
	// MissingNarrowing is the share by which the widths are cut where a band is missing.
	MissingNarrowing float32 `cbor:"missing_narrowing"`
}

// Blend says how the networks' p(z) and the fitter's become the final one:
//
//	p ∝ (1 − Share)·networks·fitter^Power + Share·fitter
//
// with each term normalised, and the networks' Gaussians Widen times as wide.
type Blend struct {
	Widen float32 `cbor:"widen"`
	Power float32 `cbor:"power"`
	Share float32 `cbor:"share"`
}

// Paper holds the committees of Firth, Lahav & Somerville (2003).
type Paper struct {
	Scaling  Scaling   `cbor:"scaling"`
	Redshift []Network `cbor:"redshift"`
	// Types has an output for each of Model.Types, and Classes for each of Model.Classes but the first.
	Types   []Network `cbor:"types,omitempty"`
	Classes []Network `cbor:"classes,omitempty"`
}
