package schema

import (
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/setting"
)

const (
	// checkedTiles are spread over the batch, which bounds the cost of Check.
	checkedTiles = 16
	// Fewer values than these, in a band or in all bands, prove nothing.
	fewestInBand  = 10
	fewestOverall = 15
	// Most of any catalogue lies between these magnitudes.
	brightestUsual = 8
	faintestUsual  = 35
)

// evidence counts the values of one band, sentinels aside.
type evidence struct {
	values, implausible, text, likeMagnitudes int
	example                                   float64
}

// Check returns an error if the values of a batch, taken together, cannot be
// what their unit says, as when fluxes are read as magnitudes. Call it on a
// file's first batch, and not on messages: single values get row flags.
func (r *Reading) Check(batch arrow.RecordBatch) error {
	if r.skipCheck {
		return nil
	}
	var all, worst evidence
	var suspect *bandReading
	for i := range r.bands {
		b := &r.bands[i]
		if !b.value.found() {
			continue
		}
		e := b.examine(batch)
		if e.values >= fewestInBand && 2*e.implausible > e.values {
			return b.misread(e)
		}
		if suspect == nil || e.implausible > worst.implausible {
			suspect, worst = b, e
		}
		all.values += e.values
		all.implausible += e.implausible
		all.likeMagnitudes += e.likeMagnitudes
	}
	if all.values >= fewestOverall && 2*all.implausible > all.values {
		return suspect.misread(worst)
	}
	// Real fluxes span decades.
	if all.values >= 200 && 100*all.likeMagnitudes >= 99*all.values {
		return setting.Errorf("column %q and the other bands are read as %s, but nearly all their values lie between 10 and 30, as magnitudes do: pass %s, or %s if they are right",
			suspect.value.name, suspect.unit.name, settingUnit.To(string(UnitMag)), settingSkipUnitCheck)
	}
	return nil
}

func (b *bandReading) examine(batch arrow.RecordBatch) evidence {
	var e evidence
	var values, errs [kernel.Lanes]float64
	rows := int(batch.NumRows())
	for start := 0; start < rows; start += max(kernel.Lanes, rows/checkedTiles) {
		n := min(kernel.Lanes, rows-start)
		readWide(batch, b.value, start, values[:n])
		if b.err.found() {
			readWide(batch, b.err, start, errs[:n])
		}
		for i, v := range values[:n] {
			if b.isPlaceholder(v) || math.IsInf(v, 1) || v == notANumber && b.isFloat(batch) {
				continue
			}
			e.values++
			if !b.unit.isMagnitude() && v > 10 && v < 30 {
				e.likeMagnitudes++
			}
			if v == notANumber {
				e.implausible++
				e.text++
			} else if !b.plausible(v, errs[i]) {
				e.implausible++
				e.example = v
			}
		}
	}
	return e
}

// isFloat tells a stored −Inf, which is one junk value, from unreadable text.
func (b *bandReading) isFloat(batch arrow.RecordBatch) bool {
	return arrow.IsFloating(b.value.in(batch, nil).DataType().ID())
}

// isPlaceholder reports whether a stored value could be a sentinel or a filler.
func (b *bandReading) isPlaceholder(v float64) bool {
	if b.unit.isMagnitude() {
		return v == 0 || notDetectedMagnitude(float32(v)) || notObservedMagnitude(float32(v))
	}
	return v == 0 || math.IsNaN(v) || isSentinel(v)
}

func (b *bandReading) plausible(v, err float64) bool {
	if b.unit.isMagnitude() {
		return v > brightestUsual && v < faintestUsual
	}
	if b.ivar {
		err = 1 / math.Sqrt(err)
	}
	flux, noise := math.Abs(v)*b.scale, float64(b.noise)
	if err *= b.errScale; !b.errUnit.isMagnitude() && noise > 0 && err > 0 && !math.IsInf(err, 1) {
		// A wrong prefix moves flux and error together by 1,000 or more. A bright
		// source's error can be large, but is then a small part of its flux.
		if err < noise/100 && flux < 3*noise || err > 300*noise && err > flux/50 {
			return false
		}
	}
	return flux > faintestFlux && flux < brightestUsualFlux
}

var brightestUsualFlux = FluxOf(brightestUsual)

func (b *bandReading) misread(e evidence) error {
	if 2*e.text > e.implausible {
		return &NotNumericError{b.value.name, setting.Errorf("column %q is band %s, but %d of %d cells examined are not numbers, or are vectors of another length: check the file's decimal mark, or name the right columns with %s or %s",
			b.value.name, b.name, e.text, e.values, settingColumns, settingBandColumns)}
	}
	found := fmt.Sprintf("column %q is read as %s, but %d of %d values examined cannot be that (one is %.6g)", b.value.name, b.unit.name, e.implausible, e.values, e.example)
	advice := setting.Errorf("name the right unit with %s (%s)", settingUnit, strings.Join(UnitNames(), ", "))
	if fold(b.value.name) == "z" {
		advice = setting.Errorf("if it is the redshift, pass %s or %s", settingMissingBands.To(b.name), settingBandColumns.To(b.name+"=COLUMN"))
	} else if b.unit.isMagnitude() {
		advice = setting.Errorf("if they are fluxes, name them with %s and their unit with %s (%s)", settingColumns, settingUnit, strings.Join(UnitNames()[1:], ", "))
	}
	return setting.Errorf("%s: %v; %s reads them as they are", found, advice, settingSkipUnitCheck)
}
