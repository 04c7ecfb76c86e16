package score

import (
	"encoding/json"
	"math"
)

// Number is a score. NaN means that no row defines it, and is null in JSON.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if !finite(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// Scores holds one estimator's PointScores. Those of z_phot also describe the
// final p(z), as far as the catalogue has it.
type Scores struct {
	Name           string  `json:"-"`
	NMAD           Number  `json:"nmad"`
	RMS            Number  `json:"rms"`
	Bias           Number  `json:"bias"`
	Sigma68        Number  `json:"sigma68"`
	Outliers       Number  `json:"outliers"`
	Outliers3Sigma Number  `json:"outliers_3sigma"`
	Unanswered     Number  `json:"unanswered"`
	Coverage68     *Number `json:"coverage68,omitempty"`
	Coverage95     *Number `json:"coverage95,omitempty"`
	CDELoss        *Number `json:"cde_loss,omitempty"`
	PITKS          *Number `json:"pit_ks,omitempty"`
}

func newScores(name string, p PointScores) *Scores {
	return &Scores{
		Name: name, NMAD: Number(p.NMAD), RMS: Number(p.RMS), Bias: Number(p.Bias), Sigma68: Number(p.Sigma68),
		Outliers: Number(p.Outliers), Outliers3Sigma: Number(p.Outliers3Sigma), Unanswered: Number(p.Unanswered),
	}
}

// Estimators holds the scores of each estimator; one that is absent is nil.
type Estimators struct {
	ZPhot     *Scores `json:"z_phot,omitempty"`
	ZMean     *Scores `json:"z_mean,omitempty"`
	ZANN      *Scores `json:"z_ann,omitempty"`
	ZTemplate *Scores `json:"z_template,omitempty"`
}

// Present lists the estimators that were scored.
func (e Estimators) Present() []*Scores {
	var present []*Scores
	for _, scores := range []*Scores{e.ZPhot, e.ZMean, e.ZANN, e.ZTemplate} {
		if scores != nil {
			present = append(present, scores)
		}
	}
	return present
}

// Bin holds the scores of the rows from Low up to High.
type Bin struct {
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Centre float64 `json:"-"` // of the bin without the tail that it may have taken
	Rows   int64   `json:"rows"`
	Estimators
}

// Requirement is one of Rubin's limits on z_phot.
type Requirement struct {
	Name  string `json:"name"`
	Value Number `json:"value"`
	Limit Number `json:"limit"`
	Pass  bool   `json:"pass"`
}

// Rubin is the verdict against the Rubin Observatory's science requirement.
type Rubin struct {
	Pass         bool          `json:"pass"`
	Requirements []Requirement `json:"requirements"`
}

func checkRubin(s *Scores) *Rubin {
	verdict := &Rubin{Pass: true, Requirements: []Requirement{
		{Name: "scatter", Value: s.NMAD, Limit: 0.02},
		{Name: "bias", Value: s.Bias, Limit: 0.003},
		{Name: "3σ outliers", Value: s.Outliers3Sigma, Limit: 0.1},
	}}
	for i, r := range verdict.Requirements {
		pass := math.Abs(float64(r.Value)) < float64(r.Limit)
		verdict.Requirements[i].Pass, verdict.Pass = pass, verdict.Pass && pass
	}
	return verdict
}

// FlagCount describes the rows that have one flag, or with NoFlag those with none.
type FlagCount struct {
	Name     string `json:"name"`
	Rows     int64  `json:"rows"`
	Outliers Number `json:"outliers"` // of z_phot, among those with a true redshift
}

// NoFlag is the name under which rows without a flag are counted.
const NoFlag = "no flag"

// LabelCount is the number of rows with one label.
type LabelCount struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

// Confusion counts rows by true and by estimated type.
type Confusion struct {
	Labels   []string  `json:"labels"`
	Counts   [][]int64 `json:"counts"` // [true][estimated]
	Accuracy Number    `json:"accuracy"`
}

// Sample is one row drawn at random. A value that it lacks is NaN.
type Sample struct {
	Row             int64
	ID              string
	Estimate, Truth float64
	Curve           Curve
}

// Figures holds what only the plots need.
type Figures struct {
	Estimate, Truth []float64 // z_phot and the truth of up to PlottedRows random rows
	PIT             []float64 // even bins from 0 to 1; nil without p(z) or truth
	// Histograms of redshift from 0, StackBinsPerUnit bins to a unit.
	Stacked, Estimated, True []float64
	Samples                  []Sample
}

// Summary is all that is known about an enriched catalogue. What needs a true
// redshift is absent if no row has one.
type Summary struct {
	Version         int          `json:"version"`
	Rows            int64        `json:"rows"`
	RowsAnswered    int64        `json:"rows_answered"`
	RowsScored      int64        `json:"rows_scored"`
	Models          []LabelCount `json:"models,omitempty"`
	TruthColumn     string       `json:"truth_column,omitempty"`
	MagnitudeColumn string       `json:"magnitude_column,omitempty"`
	PDFColumn       string       `json:"pdf_column,omitempty"`
	MedianZ         Number       `json:"median_z_phot"`
	MedianError     Number       `json:"median_z_phot_err"`
	Estimators
	Rubin       *Rubin       `json:"rubin,omitempty"`
	ByRedshift  []Bin        `json:"by_redshift,omitempty"`
	ByEstimate  []Bin        `json:"by_z_phot,omitempty"`
	ByMagnitude []Bin        `json:"by_magnitude,omitempty"`
	Types       []LabelCount `json:"types,omitempty"`
	Confusion   *Confusion   `json:"type_confusion,omitempty"`
	Flags       []FlagCount  `json:"flags,omitempty"`
	Notes       []string     `json:"notes,omitempty"`
	Figures     Figures      `json:"-"`
}
