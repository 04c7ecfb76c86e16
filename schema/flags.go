package schema

import (
	"math/bits"
	"strings"
)

// Flags are the bits of the photoz_flags column. 0 means no concern.
type Flags uint32

// The flags. Their values are stored in catalogues, so new ones go at the end.
const (
	FlagBandMissing   Flags = 1 << iota // a band was not observed, or was masked
	FlagNotDetected                     // a band is only an upper limit
	FlagErrorsAssumed                   // the model supplied an error or a limit
	FlagNotDereddened                   // raw photometry with no usable extinction
	FlagTooFewBands                     // too little photometry for an estimate
	FlagInvalidValue                    // a value that cannot be was masked
	FlagOutsideDomain                   // unlike the training rows
	FlagDisagree                        // the committee and the fitter disagree
	FlagPoorFit                         // no template fits
	FlagSeveralPeaks                    // p(z) has separate peaks
	FlagGridEdge                        // p(z) reaches the end of the grid
	FlagLikelyStar                      // more likely a star than not
	FlagLikelyQuasar                    // more likely a quasar than not
)

var flagNames = [...]string{
	"band_missing", "not_detected", "errors_assumed", "not_dereddened", "too_few_bands", "invalid_value",
	"outside_domain", "disagree", "poor_fit", "several_peaks", "grid_edge", "likely_star", "likely_quasar",
}

// FlagNames maps each flag's name to its mask, as [MetaFlags] does.
func FlagNames() map[string]Flags {
	masks := make(map[string]Flags, len(flagNames))
	for bit, name := range flagNames {
		masks[name] = 1 << bit
	}
	return masks
}

// String joins the names of the flags that are set with "|".
func (f Flags) String() string {
	var names []string
	for bit, name := range flagNames {
		if f&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "|")
}

// Counts summarises enriched rows, for metrics and closing messages.
type Counts struct {
	Rows int
	// Flags[i] is the number of rows with bit i set.
	Flags [32]int
	Bands []BandDrift
}

// BandDrift holds a band's residuals in magnitudes, summed over N rows: against
// the best template, and against the training set.
type BandDrift struct {
	Band               string
	N                  int
	Template, Training float64
}

// AddRow counts one row and its flags.
func (c *Counts) AddRow(f Flags) {
	c.Rows++
	for ; f != 0; f &= f - 1 {
		c.Flags[bits.TrailingZeros32(uint32(f))]++
	}
}

// Add adds the counts of other rows of the same model.
func (c *Counts) Add(other Counts) {
	c.Rows += other.Rows
	for bit, n := range other.Flags {
		c.Flags[bit] += n
	}
	for b, drift := range other.Bands {
		if b == len(c.Bands) {
			c.Bands = append(c.Bands, BandDrift{Band: drift.Band})
		}
		c.Bands[b].N += drift.N
		c.Bands[b].Template += drift.Template
		c.Bands[b].Training += drift.Training
	}
}

// Flagged returns the number of rows that have a single flag.
func (c Counts) Flagged(f Flags) int { return c.Flags[bits.TrailingZeros32(uint32(f))] }
