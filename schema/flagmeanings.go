package schema

var flagMeanings = map[Flags]string{
	FlagBandMissing:   "A band was not observed, was declared missing, or was masked.",
	FlagNotDetected:   "A band is only an upper limit.",
	FlagErrorsAssumed: "An error or a limit was absent or unusable, so the model supplied a typical one.",
	FlagNotDereddened: "The photometry is not corrected for Galactic extinction, and the row has no usable extinction.",
	FlagTooFewBands:   "Too few bands were observed for an estimate. Any redshift given is mostly the prior.",
	FlagInvalidValue:  "A value that cannot be right was masked, or one that the model needs is missing.",
	FlagOutsideDomain: "The object is unlike those that the model was trained on.",
	FlagDisagree:      "The networks and the template fitter give different redshifts.",
	FlagPoorFit:       "No template fits well. Suspect a blend, a quasar, a star or bad photometry.",
	FlagSeveralPeaks:  "The p(z) has separate peaks, and z_phot may lie between them.",
	FlagGridEdge:      "The p(z) reaches the end of the model's grid, so the redshift may be higher.",
	FlagLikelyStar:    "It is more likely a star than not.",
	FlagLikelyQuasar:  "It is more likely a quasar than not.",
}

// Meaning says in a sentence what a single flag means.
func (f Flags) Meaning() string { return flagMeanings[f] }
