package schema

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/setting"
)

// eazyColumns is what a translation says of a catalogue beyond its bands' columns.
type eazyColumns struct {
	// factors has each band's [Alias.Factor], or 1, and 0 for a band that is read otherwise.
	factors []float64
	total   totalFlux
}

// totalFlux scales all of a row's bands by total/aperture. The zero value scales nothing.
type totalFlux struct {
	total, aperture source
	magnitudes      bool
}

// translate finds the bands by their filters' numbers, and sets r.eazy unless the file is not named so.
func (r *resolver) translate(o Options) error {
	t := translationFor(r.layout, o)
	if o.Columns != "" || o.namesErrors() || t == nil && !slices.ContainsFunc(r.layout.Bands, bareFlux.MatchString) {
		return nil
	}
	exceptions := o.BandColumns
	if !o.namesColumns() && o.Translation == nil {
		var err error
		if exceptions, err = remembered(r.layout, r.layout.Training.BandColumns, ParseBandColumns); err != nil {
			return err
		}
	}
	if err := r.mapBands(o, exceptions); err != nil {
		return err
	}
	var (
		aliases        = t.in(r.columns)
		byMeaning      = aliases.byMeaning()
		e              = &eazyColumns{factors: make([]float64, len(r.layout.Bands))}
		absent, wanted []string
	)
	for b, band := range r.layout.Bands {
		if r.skipped[b] || r.mapped[b].Value != "" {
			continue
		}
		meaning := cmp.Or(r.layout.Translation.meaningOf(band), t.meaningOf(band), "F")
		fluxes, errs := byMeaning[meaning], byMeaning[errorOf(meaning)]
		if len(fluxes) == 0 || len(errs) == 0 || meaning == "F" {
			absent, wanted = append(absent, band), append(wanted, meaning)
			continue
		}
		for _, same := range [][]Alias{fluxes, errs} {
			if len(same) > 1 {
				return fmt.Errorf("columns %q and %q both stand for %s: translate only one of them to it", same[0].Column, same[1].Column, same[0].Meaning)
			}
		}
		r.mapped[b], e.factors[b] = BandColumn{fluxes[0].Column, errs[0].Column}, cmp.Or(errs[0].Factor, 1)
	}
	switch {
	case o.Translation == nil && !slices.ContainsFunc(e.factors, func(f float64) bool { return f != 0 }):
		return nil
	case absent != nil:
		named := "band " + absent[0]
		if wanted[0] != "F" {
			named = fmt.Sprintf("%s and %s, for band %s", wanted[0], errorOf(wanted[0]), absent[0])
		}
		return setting.Errorf("no two columns are named or translated as %s: if the catalogue lacks bands, pass %s; if it has other names, pass its own %s",
			named, settingMissingBands.To(strings.Join(absent, ",")), settingTranslation)
	}
	r.eazy = e
	return r.findTotal(aliases, byMeaning)
}

func (r *resolver) findTotal(aliases Translation, byMeaning map[string][]Alias) (err error) {
	i := slices.IndexFunc(aliases, func(a Alias) bool { return totalMeaning.MatchString(a.Meaning) })
	if i < 0 {
		return nil
	}
	total, flux := aliases[i], "F"+strings.TrimPrefix(aliases[i].Meaning, "TOT")
	if byMeaning[flux] == nil {
		return fmt.Errorf("column %q is the total flux %s, but no column is %s, which it would scale: add that one, or translate this one to another name", total.Column, total.Meaning, flux)
	}
	t := &r.eazy.total
	if t.total, err = r.find(total.Column); err == nil {
		t.aperture, err = r.find(byMeaning[flux][0].Column)
	}
	return cmp.Or(err, r.checkNumeric(t.total), r.checkNumeric(t.aperture))
}

// applyTo gives a reading EAZY's rules.
func (e *eazyColumns) applyTo(reading *Reading) {
	for b, factor := range e.factors {
		if band := &reading.bands[b]; factor != 0 {
			band.errorFactor, e.total.magnitudes = float32(factor), band.unit.isMagnitude()
		}
	}
	reading.total = e.total
	reading.needed = append(reading.needed, e.total.total, e.total.aperture)
}

// followEAZY applies the factor to converted errors. It takes a flux of −99, or one with
// no positive error, as not observed, whatever its company.
func (b *bandReading) followEAZY(t *Tile, flux, err *kernel.Vec) {
	sentinelsBelow := float32(-98 * b.scale)
	for lane, f := range flux[:t.N] {
		switch {
		case !b.unit.isMagnitude() && (!(err[lane] > 0) || f < sentinelsBelow && isSentinel(float64(f)/b.scale)):
			flux[lane] = float32(null)
		case b.errorFactor > 0:
			err[lane] *= b.errorFactor
		case err[lane] > 0:
			err[lane] = float32(math.Hypot(float64(err[lane]), float64(b.errorFactor*lnPerMag*f)))
		}
	}
}

// apply scales a tile to total fluxes. A row whose ratio is unusable keeps its fluxes, and gets a flag.
func (f *totalFlux) apply(batch arrow.RecordBatch, start int, t *Tile) {
	const leastRatio, greatestRatio = 0.125, 1000
	ratio, aperture := &t.value, &t.valueErr
	readNumbers(batch, f.total, start, t.N, 1, ratio)
	readNumbers(batch, f.aperture, start, t.N, 1, aperture)
	for lane, total := range ratio {
		x := total / aperture[lane]
		if f.magnitudes {
			x = float32(math.Exp(-lnPerMag * float64(total-aperture[lane])))
		}
		if !(total > 0 && x >= leastRatio && x <= greatestRatio) || lane >= t.N {
			if x = 1; lane < t.N {
				t.Flags[lane] |= FlagInvalidValue
			}
		}
		ratio[lane] = x
	}
	for b := range t.Flux {
		kernel.Mul(&t.Flux[b], &t.Flux[b], ratio)
		kernel.Mul(&t.Err[b], &t.Err[b], ratio)
	}
}
