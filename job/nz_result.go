package job

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/photoz/photoz/internal/analysis/nz"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/setting"
)

// NZResult is what [NZ] found.
type NZResult struct {
	Model string  `json:"model"`
	Bins  []NZBin `json:"bins"`
	NZCounts
	// WeightColumn is the catalogue's column of weights, if it has one.
	WeightColumn string `json:"weight_column,omitempty"`
	// Spectra counts the galaxies of known redshift. HeldOut of them were in the model's
	// training set, and were judged by their answers from a model that left them out.
	Spectra int64 `json:"spectra"`
	HeldOut int64 `json:"spectra_held_out"`
	// Warnings say where the result is weak. Some are a [setting.Error].
	Warnings []error `json:"-"`
	// Z holds the middles of the even steps, from z = 0, in which each n(z) is given.
	Z []float64 `json:"-"`

	seed uint64
}

// NZBin is one tomographic bin, of the rows with Low < z_phot ≤ High.
type NZBin struct {
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Rows   int64   `json:"rows"`
	Weight float64 `json:"weight"`
	// MeanZ is the mean true redshift, and StackedMeanZ that of the p(z) before the spectra corrected it. They are nil for an empty bin.
	MeanZ        *float64 `json:"mean_z"`
	MeanZErr     *float64 `json:"mean_z_err"`
	StackedMeanZ *float64 `json:"stacked_mean_z"`
	// Spectra fall in the bin, and with their weights are worth EffectiveSpectra.
	Spectra          int     `json:"spectra"`
	EffectiveSpectra float64 `json:"effective_spectra"`
	// Uncovered is the share of the bin that has no spectra like it.
	Uncovered float64 `json:"uncovered"`
	// Density is the n(z), which integrates to 1, and DensityErr the scatter of its samples. They are nil for an empty bin.
	Density    []float64 `json:"-"`
	DensityErr []float64 `json:"-"`

	shape *nz.Shape
}

// NZCounts counts a catalogue's rows, and those that are in no bin.
type NZCounts struct {
	Rows        int64 `json:"rows"`
	Stars       int64 `json:"stars"`
	NoRedshift  int64 `json:"no_redshift"`
	NoWeight    int64 `json:"no_weight"`
	Uncovered   int64 `json:"left_out_uncovered"`
	OutsideBins int64 `json:"outside_bins"`
}

func (c *NZCounts) add(d NZCounts) {
	*c = NZCounts{c.Rows + d.Rows, c.Stars + d.Stars, c.NoRedshift + d.NoRedshift, c.NoWeight + d.NoWeight, c.Uncovered + d.Uncovered, c.OutsideBins + d.OutsideBins}
}

// Describe words the counts that are not zero.
func (c NZCounts) Describe() string {
	parts := []string{fmt.Sprintf("%d rows", c.Rows)}
	for _, part := range []struct {
		n    int64
		what string
	}{
		{c.OutsideBins, "outside the bins"}, {c.Stars, "left out as stars"}, {c.NoRedshift, "with no redshift"},
		{c.NoWeight, "with no positive weight"}, {c.Uncovered, "left out as uncovered"},
	} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.what))
		}
	}
	return strings.Join(parts, ", ")
}

func newNZResult(m *model.Model, pass *binning, sums *binSums, known *spectra) *NZResult {
	r := &NZResult{
		Model: m.ID(), NZCounts: sums.NZCounts, WeightColumn: pass.weighted, Spectra: known.usable, HeldOut: known.heldOut,
		Z: nz.Grid(sums.bins), seed: pass.Seed,
	}
	for i, mean := range nz.Calibrate(sums.bins) {
		b := &sums.bins[i]
		bin := NZBin{
			Low: pass.Bins[i], High: pass.Bins[i+1], Rows: b.Rows, Weight: b.Weight,
			Spectra: len(b.Spectra.Z), EffectiveSpectra: mean.EffectiveSpectra, Uncovered: b.Uncovered,
		}
		if b.Rows > 0 {
			bin.MeanZ, bin.MeanZErr, bin.StackedMeanZ, bin.shape = &mean.Z, &mean.Err, &mean.Stacked, nz.NewShape(b, mean, r.Z)
			bin.Density, bin.DensityErr = bin.shape.Density(), make([]float64, len(r.Z))
		}
		r.Bins = append(r.Bins, bin)
	}
	r.measureScatter()
	r.warn(m.Card(), pass)
	return r
}

// Sample gives the k-th random n(z) of each bin, for a cosmology chain. That of an empty bin is nil.
func (r *NZResult) Sample(k int) [][]float64 {
	random, densities := rand.New(rand.NewPCG(r.seed, uint64(k))), make([][]float64, len(r.Bins))
	for i, bin := range r.Bins {
		if bin.shape != nil {
			densities[i] = bin.shape.Draw(random)
		}
	}
	return densities
}

func (r *NZResult) measureScatter() {
	const samples = 64
	for k := range samples {
		for i, sample := range r.Sample(k) {
			for step, n := range sample {
				gap := n - r.Bins[i].Density[step]
				r.Bins[i].DensityErr[step] += gap * gap / samples
			}
		}
	}
	for _, bin := range r.Bins {
		for step, variance := range bin.DensityErr {
			bin.DensityErr[step] = math.Sqrt(variance)
		}
	}
}

func (r *NZResult) warn(card model.Card, pass *binning) {
	const fewSpectra, muchUncovered = 10, 0.05
	add := func(format string, args ...any) { r.Warnings = append(r.Warnings, setting.Errorf(format, args...)) }
	for i, bin := range r.Bins {
		name := fmt.Sprintf("bin %d (%g to %g)", i+1, bin.Low, bin.High)
		switch {
		case bin.Rows == 0:
			add("%s is empty, and has no n(z): no galaxy has such a z_phot; give other %s", name, settingBins)
		case bin.Uncovered >= muchUncovered:
			add("%.0f%% of %s has no spectra like it, so its error there is a guess: find such spectra, or leave those rows out with %s", 100*bin.Uncovered, name, settingCoveredOnly)
		case bin.EffectiveSpectra < fewSpectra:
			add("%s has only %d spectra, so hardly anything checks its n(z): widen it, or give more %s", name, bin.Spectra, settingSpectra)
		}
	}
	if !pass.byPhotometry {
		add("the catalogue's photometry cannot be read, so the spectra are matched to it by their p(z) alone, which can miss uncovered rows: keep the photometry beside the redshifts")
	}
	if card.Rows > 0 && card.FormatVersion == 1 {
		add("a model of release 0.1.0 keeps no held-out answers, so its own training set checks it too kindly: train it again")
	}
}
