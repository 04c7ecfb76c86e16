package stored

// Provenance says how a model was made. None of it shapes an answer but Seed,
// which seeds the draws of z_ann_noise.
type Provenance struct {
	Recipe  string `cbor:"recipe"`
	Compact bool   `cbor:"compact,omitempty"`
	Seed    uint64 `cbor:"seed"`
	Note    string `cbor:"note,omitempty"`
	// Rows were trained on; Digest is the SHA-256 of their normalised values, weights and labels.
	// LeftOut counts the others by reason.
	Rows    int            `cbor:"rows"`
	Digest  string         `cbor:"data_digest,omitempty"`
	LeftOut map[string]int `cbor:"left_out,omitempty"`
	// TargetRows is the number of usable rows in the catalogue that the model was fitted to.
	TargetRows int `cbor:"target_rows,omitempty"`
	// EffectiveRows is (Σw)²/Σw² for weighted training rows, and Uncovered the share of the target that they do not cover.
	EffectiveRows float64 `cbor:"effective_rows,omitempty"`
	Uncovered     float64 `cbor:"uncovered,omitempty"`
	// BandsLeftOut are those that the training rows hardly ever had.
	BandsLeftOut []string `cbor:"bands_left_out,omitempty"`

	// ClassShares holds each class's share of the training rows' weight, which the probabilities assume.
	ClassShares map[string]float64 `cbor:"class_shares,omitempty"`

	Filters []string `cbor:"filters,omitempty"`
	Library string   `cbor:"library,omitempty"`
	// CalibratedZeroPoints is how much fainter than the templates each band was, in magnitudes.
	CalibratedZeroPoints []float64 `cbor:"calibrated_zero_points,omitempty"`
	TypeSource           string    `cbor:"type_source,omitempty"`
	Scores               []Score   `cbor:"validation,omitempty"`
	// ClassesRight is the share of held-out rows that were put in the right class.
	ClassesRight float64 `cbor:"classes_right,omitempty"`
}

// Score is an estimator's accuracy on rows that it was not trained on.
type Score struct {
	Column string `cbor:"column"`
	// Class is that of the rows scored, in a model with several.
	Class    string  `cbor:"class,omitempty"`
	Rows     int     `cbor:"rows"`
	NMAD     float64 `cbor:"nmad"`
	RMS      float64 `cbor:"rms"`
	Bias     float64 `cbor:"bias"`
	Outliers float64 `cbor:"outliers"`
}
