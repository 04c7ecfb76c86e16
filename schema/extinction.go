package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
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
}

func perBand(s source) extinction {
	return extinction{source: s, coefficient: 1, transmission: strings.Contains(fold(s.name), "transmission")}
}

// findExtinction returns band b's correction, or reports that one is due and
// the file has none.
func (r *resolver) findExtinction(m match, b int) (e extinction, uncorrected bool, err error) {
	o := r.options
	switch {
	case o.Dereddened:
		return e, false, nil
	case o.corrects() && m.dust == dustRemoved:
		return e, false, fmt.Errorf("column %q is already corrected for extinction, and would be corrected twice: drop --ebv and --extinction-columns, or name the raw columns with --columns", m.values[b].name)
	case o.EBV != "":
		s, err := r.require("--ebv", o.EBV)
		if err != nil {
			return e, false, err
		}
		e, err = r.fromEBV(s, b)
		return e, false, err
	case o.ExtinctionColumns != "":
		s, err := r.requireBeside(m, b, "--extinction-columns", o.ExtinctionColumns)
		return perBand(s), false, err
	}
	if e, err = r.surveyExtinction(m, b); err != nil {
		return e, false, err
	}
	due := m.dust == dustPresent
	if t := r.layout.Training; r.asTrained(m) {
		if err := r.checkAsTrained(m, b, e); err != nil {
			return e, false, err
		}
		due = due || t.corrects() && m.pattern != native.pattern
	}
	return e, due && !e.found(), nil
}

// surveyExtinction finds the extinction columns that go with a spelling.
func (r *resolver) surveyExtinction(m match, b int) (extinction, error) {
	if s, err := r.findBeside(m, b, m.extinction); err != nil || s.found() {
		return perBand(s), err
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
	return extinction{}, nil
}

// checkAsTrained asks for a decision when the file could be corrected as the
// training file was, and by default would be treated otherwise.
func (r *resolver) checkAsTrained(m match, b int, automatic extinction) error {
	t := r.layout.Training
	if t.Dereddened && automatic.found() {
		flag := "--extinction-columns " + shellQuote(cmp.Or(append(slices.Clone(m.extinction), "PATTERN")...))
		if automatic.coefficient != 1 {
			flag = "--ebv " + automatic.name
		}
		return fmt.Errorf("the model was trained with --dereddened, and this file has the extinction column %q: pass --dereddened if it is corrected too, or else %s", automatic.name, flag)
	}
	var declared source
	var flag string
	var err error
	switch {
	case t.EBV != "":
		flag = "--ebv " + shellQuote(t.EBV)
		declared, err = r.find(t.EBV)
	case t.ExtinctionColumns != "":
		flag = "--extinction-columns " + shellQuote(t.ExtinctionColumns)
		declared, err = r.findBeside(m, b, []string{t.ExtinctionColumns})
	}
	if err == nil && declared.found() && declared != automatic.source {
		err = fmt.Errorf("the model was trained with %s, and this file has that column too: pass the same flag, or --dereddened if the file is already corrected", flag)
	}
	return err
}

func (r *resolver) fromEBV(s source, b int) (extinction, error) {
	settings := slices.Concat(r.layout.Training.EBVCoefficients, r.options.EBVCoefficients)
	coefficient, err := r.constant(b, "--ebv-coefficient", settings, "A/E(B−V)", func(known Band) float64 { return known.Extinction })
	return extinction{source: s, coefficient: coefficient}, err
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
			if lane < t.N {
				t.Flags[lane] |= FlagNotDereddened
			}
		}
	}
	if e.transmission {
		kernel.Div(flux, flux, factor)
		kernel.Div(err, err, factor)
		return
	}
	kernel.Affine(factor, factor, log2PerMag, 0)
	kernel.Exp2(factor, factor)
	kernel.Mul(flux, flux, factor)
	kernel.Mul(err, err, factor)
}
