package model

// An Explanation is what a model made of one row. Fluxes are f_ν in µJy, as the model saw them:
// corrected for extinction and by any zero points that were given. Wavelengths are observed ones, in Å.
type Explanation struct {
	// Values holds the row's output columns that have a value and are no list, as float64 or string.
	Values map[string]any `json:"values"`
	Flags  []FlagMeaning  `json:"flags"`
	// Bands are in the model's order.
	Bands []BandFit `json:"bands"`
	// Fit is nil for a model without templates, or a row with too few bands.
	Fit *TemplateFit `json:"fit,omitempty"`

	// The densities are per unit redshift at each of Z, and nil where the model or the row has none.
	// Final is z_pdf. In a model of the paper's recipe, Fitter is the plain likelihood.
	Z        []float64 `json:"z"`
	Networks []float64 `json:"networks,omitempty"`
	Fitter   []float64 `json:"fitter,omitempty"`
	Final    []float64 `json:"final,omitempty"`
}

// A FlagMeaning is a flag that is set, with its meaning in a sentence.
type FlagMeaning struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

// A BandState says what is known of a band.
type BandState string

// The states of a band.
const (
	BandMeasured    BandState = "measured"
	BandNotDetected BandState = "not_detected"
	BandNotObserved BandState = "not_observed"
)

// A BandFit is one band's photometry beside the best template's.
type BandFit struct {
	Name string `json:"name"`
	// Pivot is 0 for a model without filter curves. Blue and Red, where the response is half
	// its peak, are 0 for a model of release 0.1.0 too.
	Pivot float64 `json:"pivot,omitempty"`
	Blue  float64 `json:"blue,omitempty"`
	Red   float64 `json:"red,omitempty"`

	State BandState `json:"state"`
	// Flux and Error are nil for a band that was not observed. For one that was not detected they are 0 and the 1σ limit.
	Flux  *float64 `json:"flux"`
	Error *float64 `json:"error"`
	// ErrorAssumed says that the error is the model's.
	ErrorAssumed bool `json:"error_assumed,omitempty"`
	// Model is the best template's flux. Residual is Flux − Model over the error that the fit used,
	// which allows for the templates' own: their squares add up to template_chi2.
	Model    *float64 `json:"model"`
	Residual *float64 `json:"residual"`
}

// A TemplateFit is the best template at its own best redshift, which need not be z_phot.
type TemplateFit struct {
	Z float64 `json:"z"`
	// Wavelength and Flux are its spectrum, behind the intergalactic medium and scaled to the bands' Model.
	// That includes what calibration added, and the spectrum does not. They are nil for a model of release 0.1.0.
	Wavelength []float64 `json:"wavelength,omitempty"`
	Flux       []float64 `json:"flux,omitempty"`
}
