package score

import (
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/schema"
)

// RubinMagnitude is the i magnitude below which Rubin's requirement applies.
const RubinMagnitude = 25

// Requirement is one of Rubin's limits on z_phot.
type Requirement struct {
	Name  string `json:"name"`
	Value Number `json:"value"`
	Limit Number `json:"limit"`
	Pass  bool   `json:"pass"`
}

// Rubin is the verdict against the Rubin Observatory's science requirement
// (LPM-17), on the galaxies with i below RubinMagnitude.
type Rubin struct {
	Pass         bool          `json:"pass"`
	Requirements []Requirement `json:"requirements"`
	// Applies is true if the catalogue has Rubin's bands, and galaxies in its sample.
	Applies bool  `json:"applies"`
	Rows    int64 `json:"rows"`
	// IColumn selected the galaxies. Without one, all are judged.
	IColumn string `json:"i_column,omitempty"`
}

func checkRubin(r *residuals, iColumn string, bands bool) *Rubin {
	s := r.scores()
	outliers := s.Outliers
	if r.scaled.total > 0 {
		outliers = r.beyond(r.scaled.ranking(), 3*s.ScaledRMS)
	}
	verdict := &Rubin{Pass: true, Applies: bands && iColumn != "" && r.rows > 0, Rows: r.rows, IColumn: iColumn, Requirements: []Requirement{
		{Name: "scatter", Value: Number(s.ScaledRMS), Limit: 0.02},
		{Name: "bias", Value: Number(s.Bias), Limit: 0.003},
		{Name: "3σ outliers", Value: Number(outliers), Limit: 0.1},
	}}
	for i, r := range verdict.Requirements {
		pass := math.Abs(float64(r.Value)) < float64(r.Limit)
		verdict.Requirements[i].Pass, verdict.Pass = pass, verdict.Pass && pass
	}
	return verdict
}

// rubinColumns says how a catalogue gives Rubin's sample.
type rubinColumns struct {
	bands bool   // it has all of ugrizy
	i     string // "" if there is no i band
	// An i magnitude below RubinMagnitude is a value between these two.
	low, high float64
}

// iMagnitudes are tried in this order. Letter case counts, since I is another filter.
var iMagnitudes = []string{"mag_i", "mag_i_lsst", "i_cModelMag", "dered_i", "modelMag_i", "i", "MAG_I_LSST"}

// iFluxes are in nJy.
var iFluxes = []string{"i_cModelFlux", "i_gaap1p0Flux"}

func findRubinColumns(s *arrow.Schema) rubinColumns {
	const nanojanskys = 1000 // to a µJy
	r := rubinColumns{high: RubinMagnitude}
	usable := func(name string) bool {
		fields, ok := s.FieldsByName(name)
		return ok && arrow.IsFloating(fields[0].Type.ID())
	}
	if k := slices.IndexFunc(iMagnitudes, usable); k >= 0 {
		r.i = iMagnitudes[k]
	} else if k := slices.IndexFunc(iFluxes, usable); k >= 0 {
		r = rubinColumns{i: iFluxes[k], low: nanojanskys * schema.FluxOf(RubinMagnitude), high: math.Inf(1)}
	} else {
		return r
	}
	// The other bands are named as i is. DECam's are ugrizY, so letter case counts here too.
	words, bands := strings.Split(r.i, "_"), "ugrizy"
	at := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, "i") })
	if words[at] == "I" {
		bands = strings.ToUpper(bands)
	}
	r.bands = true
	for _, band := range bands {
		words[at] = string(band)
		r.bands = r.bands && s.HasField(strings.Join(words, "_"))
	}
	return r
}

// selects reports whether a galaxy with this value in the column i is judged.
func (r *rubinColumns) selects(value float64) bool {
	return r.i == "" || value > r.low && value < r.high
}
