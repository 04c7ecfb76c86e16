package schema

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/setting"
)

// Extinctions outside this range, in magnitudes, are sentinels or junk. Some
// maps go slightly negative.
const (
	leastExtinction    = -0.1
	greatestExtinction = 10
)

// extinction is where a band's Galactic extinction comes from. The zero value
// corrects nothing.
type extinction struct {
	source
	// coefficient turns the column into magnitudes, unless it is a transmission.
	coefficient  float64
	transmission bool
	// errorsOnly marks corrected values that come with the errors of the raw flux.
	errorsOnly bool
	// by is the setting that asks for this correction.
	by setting.Choice
}

// inMagnitudes is the size of a column's unit, if it states a multiple of the magnitude.
func (r *resolver) inMagnitudes(s source) float64 {
	if u, inverseSquare, ok := parseAnyUnit(r.unitText(s)); ok && u.isMagnitude() && !inverseSquare {
		return u.size
	}
	return 1
}

func (r *resolver) perBand(s source, pattern string) extinction {
	return extinction{
		source: s, coefficient: r.inMagnitudes(s), transmission: strings.Contains(fold(s.name), "transmission"),
		by: settingExtinctionColumns.To(pattern),
	}
}

func (r *resolver) fromEBV(s source, b int) (extinction, error) {
	coefficient, err := r.ebvCoefficients.use(r.layout.Bands[b])
	return extinction{source: s, coefficient: coefficient * r.inMagnitudes(s), by: settingEBV.To(s.name)}, err
}

// findExtinction returns band b's correction, or reports that one is due and
// the file has none.
func (r *resolver) findExtinction(m match, b int, errors source) (e extinction, uncorrected bool, err error) {
	o := r.options
	m.dust = r.dustOf(m, b)
	switch {
	case m.dust == dustRemoved && o.corrects():
		return e, false, setting.Errorf("column %q is already corrected for extinction, and would be corrected twice: drop %s and %s, or name the raw columns with %s",
			m.values[b].name, settingEBV, settingExtinctionColumns, settingColumns)
	case m.dust == dustRemoved && m.hasRawIvar(errors):
		s, err := r.findBeside(m, b, []string{legacyTransmission})
		return extinction{source: s, coefficient: 1, transmission: true, errorsOnly: true}, false, err
	case m.dust == dustRemoved || o.Dereddened:
		return e, false, nil
	case o.EBV != "":
		s, err := r.require(settingEBV, o.EBV)
		if err != nil {
			return e, false, err
		}
		e, err = r.fromEBV(s, b)
		return e, false, err
	case o.ExtinctionColumns != "":
		s, err := r.requireBeside(m, b, settingExtinctionColumns, o.ExtinctionColumns)
		return r.perBand(s, o.ExtinctionColumns), false, err
	}
	if e, err = r.surveyExtinction(m, b); err != nil {
		return e, false, err
	}
	due := m.dust == dustPresent
	if t := r.layout.Training; r.asTrained(m) {
		if err := r.checkAsTrained(m, b, e); err != nil {
			return e, false, err
		}
		due = due || (t.EBV != "" || t.ExtinctionColumns != "") && m.pattern != native.pattern
	}
	if !e.found() && m.dust != dustNative {
		err = r.checkNoExtinction(m, b)
	}
	return e, due && !e.found(), err
}

// endsCorrected reports whether a match would be corrected exactly once.
func (r *resolver) endsCorrected(m match) bool {
	if m.dust == dustRemoved || r.options.corrects() {
		return (m.dust == dustRemoved) != r.options.corrects()
	}
	defer func(used bool) { r.ebvCoefficients.used = used }(r.ebvCoefficients.used)
	e, err := r.surveyExtinction(m, slices.Index(r.skipped, false))
	return !r.options.Dereddened && err == nil && e.found()
}

// surveyExtinction finds the extinction columns that go with a spelling.
func (r *resolver) surveyExtinction(m match, b int) (extinction, error) {
	for _, pattern := range m.extinction {
		s, err := r.findBeside(m, b, []string{pattern})
		// A scalar that happens to have a vector's name is something else.
		if err != nil || s.found() && (s.element < 0 || r.isVector(s)) {
			return r.perBand(s, pattern), err
		}
	}
	if m.dust != dustPresent {
		return extinction{}, nil
	}
	for _, name := range ebvColumns {
		if s, err := r.find(name); err != nil {
			return extinction{}, err
		} else if s.found() {
			return r.fromEBV(s, b)
		}
	}
	return r.fromOtherBand(m, b)
}

// fromOtherBand scales another band's extinction, since a query of SDSS often
// takes only extinction_r.
func (r *resolver) fromOtherBand(m match, b int) (extinction, error) {
	if !slices.Equal(m.extinction, sdssExtinction) {
		return extinction{}, nil
	}
	for _, other := range r.survey.Bands {
		s, _ := r.find(expand(sdssExtinction[0], other.Name))
		if ratio := r.ebvCoefficients.byBand[other.Name]; s.found() && ratio > 0 {
			e, err := r.fromEBV(s, b)
			e.coefficient, e.by = e.coefficient/ratio, settingExtinctionColumns.To("")
			return e, err
		}
	}
	return extinction{}, nil
}

// checkAsTrained asks for a decision when the file could be corrected as the
// training file was, and by default would be treated otherwise.
func (r *resolver) checkAsTrained(m match, b int, automatic extinction) (err error) {
	t := r.layout.Training
	if t.Dereddened && automatic.found() {
		return setting.Errorf("the model was trained with %s, and this file has the extinction column %q: pass %[1]s if it is corrected too, or else %[3]s",
			settingDereddened, automatic.name, automatic.by)
	}
	var declared source
	var by setting.Choice
	switch {
	case t.EBV != "":
		by = settingEBV.To(t.EBV)
		declared, err = r.find(t.EBV)
	case t.ExtinctionColumns != "":
		by = settingExtinctionColumns.To(t.ExtinctionColumns)
		declared, err = r.findBeside(m, b, []string{t.ExtinctionColumns})
	}
	if err == nil && declared.found() && declared != automatic.source {
		err = setting.Errorf("the model was trained with %s, and this file has that column too: pass the same, or %s if the file is already corrected", by, settingDereddened)
	}
	return err
}

// remove brightens a band of the tile by each row's extinction. A row without
// a usable one stays as it is, and is flagged.
func (e *extinction) remove(batch arrow.RecordBatch, start int, t *Tile, flux, err *kernel.Vec) {
	factor := &t.scratch
	low, high, none := float32(leastExtinction), float32(greatestExtinction), float32(0)
	if e.transmission {
		low, high, none = 1e-4, 1.1, 1
	}
	readNumbers(batch, e.source, start, t.N, e.coefficient, factor)
	for lane, v := range factor {
		if !(v >= low && v <= high) {
			factor[lane] = none
			if lane < t.N && !e.errorsOnly {
				t.Flags[lane] |= FlagNotDereddened
			}
		}
	}
	if e.transmission {
		if !e.errorsOnly {
			kernel.Div(flux, flux, factor)
		}
		kernel.Div(err, err, factor)
		return
	}
	// f ← f · 10^(0.4·A), and likewise its error.
	kernel.Affine(factor, factor, log2PerMag, 0)
	kernel.Exp2(factor, factor)
	kernel.Mul(flux, flux, factor)
	kernel.Mul(err, err, factor)
}
