package score

import "encoding/json"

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
	MeanBias       Number  `json:"mean_bias"`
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
		Name: name, NMAD: Number(p.NMAD), RMS: Number(p.RMS), Bias: Number(p.Bias), MeanBias: Number(p.MeanBias), Sigma68: Number(p.Sigma68),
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
	// MeanTruth is the mean true redshift of the rows that have a z_phot.
	MeanTruth Number `json:"mean_true_redshift"`
	Estimators
}

// FlagCount describes the rows that have one flag, or with NoFlag those with none.
type FlagCount struct {
	Name     string `json:"name"`
	Rows     int64  `json:"rows"`
	Share    Number `json:"share"`
	Outliers Number `json:"outliers"` // of z_phot, among those with a true redshift
}

// NoFlag is the name under which rows without a flag are counted.
const NoFlag = "no flag"

// LabelCount is the number of rows with one label.
type LabelCount struct {
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Share Number `json:"share"`
}

// Confusion counts rows by true and by estimated label.
type Confusion struct {
	Labels   []string    `json:"labels"`
	Counts   [][]int64   `json:"counts"`            // [true][estimated]
	Weights  [][]float64 `json:"weights,omitempty"` // their sums, if the rows have weights
	Accuracy Number      `json:"accuracy"`
}

// Sample is one row drawn at random, with a chance that follows its weight. A value that it lacks is NaN.
type Sample struct {
	Row             int64
	ID              string
	Estimate, Truth float64
	Curve           Curve
}

// Figures holds what only the plots need.
type Figures struct {
	Estimate, Truth, Weight []float64 // z_phot, the truth and the weight of up to PlottedRows random rows
	PIT                     []float64 // even bins from 0 to 1; nil without p(z) or truth
	// Histograms of redshift from 0, StackBinsPerUnit bins to a unit.
	Stacked, Estimated, True []float64
	Samples                  []Sample
}

// Summary is all that is known about an enriched catalogue. What needs a true
// redshift is absent if no row has one. Known stars are scored in Classes alone.
type Summary struct {
	Version         int          `json:"version"`
	Rows            int64        `json:"rows"`
	RowsAnswered    int64        `json:"rows_answered"`
	RowsScored      int64        `json:"rows_scored"`
	EffectiveRows   *Number      `json:"effective_rows,omitempty"` // (Σw)²/Σw² of the scored rows
	Models          []LabelCount `json:"models,omitempty"`
	TruthColumn     string       `json:"truth_column,omitempty"`
	MagnitudeColumn string       `json:"magnitude_column,omitempty"`
	WeightColumn    string       `json:"weight_column,omitempty"`
	ClassColumn     string       `json:"class_column,omitempty"`
	PDFColumn       string       `json:"pdf_column,omitempty"`
	MedianZ         Number       `json:"median_z_phot"`
	MedianError     Number       `json:"median_z_phot_err"`
	Estimators
	Rubin          *Rubin        `json:"rubin,omitempty"`
	ByRedshift     []Bin         `json:"by_redshift,omitempty"`
	ByEstimate     []Bin         `json:"by_z_phot,omitempty"`
	ByMagnitude    []Bin         `json:"by_magnitude,omitempty"`
	Classes        []ClassScores `json:"classes,omitempty"`
	ClassConfusion *Confusion    `json:"class_confusion,omitempty"`
	Types          []LabelCount  `json:"types,omitempty"`
	Confusion      *Confusion    `json:"type_confusion,omitempty"`
	Flags          []FlagCount   `json:"flags,omitempty"`
	Notes          []string      `json:"notes,omitempty"`
	Figures        Figures       `json:"-"`
}
