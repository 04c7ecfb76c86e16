package properties

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"github.com/photoz/photoz/internal/cosmology"
	"github.com/photoz/photoz/internal/kernel"
)

// A Universe gives distances in Mpc, and its own age in Gyr.
type Universe interface {
	ComovingDistance(z float64) float64
	Age(z float64) float64
}

// FlatUniverse is flat ΛCDM, with H₀ in km/s/Mpc and 0 < Ω_m ≤ 1.
func FlatUniverse(h0, omegaM float64) Universe { return cosmology.Flat{H0: h0, OmegaM: omegaM} }

// A Table is a library in one universe. It is safe to share.
type Table struct {
	library  *Library
	lnPivots []float64
	// values holds, for each redshift, the width numbers of a row.
	values []float32
	width  int
}

// A row is what a table holds for one redshift, or with vectors for 64 of them.
type row[T any] []T

// share is each population's usual share of the V light.
func (r row[T]) share(l *Library) []T { return r[:len(l.Populations)] }

// distance is the comoving distance over ln(1+z), in units of 10 pc. Unlike the distance, it is level near z = 0.
func (r row[T]) distance(l *Library) *T { return &r[len(l.Populations)] }

// band gives each population's flux at its usual share, and the band's [TemplateError].
func (r row[T]) band(l *Library, b int) (flux []T, fraction, trust *T) {
	n := len(l.Populations)
	band := r[n+1+b*(n+2):]
	return band[:n], &band[n], &band[n+1]
}

// dark is the flux below which a population counts as having none, so that no product is subnormal.
const dark = 1e-8

// NewTable checks a library, and keeps it.
func NewTable(l *Library, u Universe) (*Table, error) {
	if err := l.Validate(); err != nil {
		return nil, err
	}
	fractionAt, trustAt, err := interpolateErrors(l.Errors)
	if err != nil {
		return nil, err
	}
	n, bands, redshifts := len(l.Populations), l.Bands(), l.Redshifts.N
	t := &Table{library: l, width: n + 1 + bands*(n+2)}
	for _, pivot := range l.Pivots {
		t.lnPivots = append(t.lnPivots, math.Log(pivot))
	}
	t.values = make([]float32, redshifts*t.width+kernel.Lanes) // read copies whole Vecs
	for i, z := range l.Redshifts.Values() {
		r := row[float32](t.values[i*t.width:])
		const tensOfParsecs, nearby = 1e5, 1e-6
		x := max(math.Log1p(z), nearby)
		*r.distance(l) = float32(u.ComovingDistance(math.Expm1(x)) / x * tensOfParsecs)
		shares := r.share(l)
		setShares(shares, l.Populations, u.Age(z))
		for b := range bands {
			flux, fraction, trust := r.band(l, b)
			lnWave := t.lnPivots[b] - x
			*fraction, *trust = float32(fractionAt.Predict(lnWave)), float32(trustAt.Predict(lnWave))
			for p, share := range shares {
				if f := share * l.Flux[(p*redshifts+i)*bands+b]; f > dark {
					flux[p] = f
				}
			}
		}
	}
	return t, nil
}

// interpolateErrors gives the fraction and the trust as functions of ln λ.
func interpolateErrors(errors []TemplateError) (fraction, trust interp.PiecewiseLinear, err error) {
	var lnWaves, fractions, trusts []float64
	for _, e := range errors {
		lnWaves, fractions, trusts = append(lnWaves, math.Log(e.Wave)), append(fractions, e.Fraction), append(trusts, e.Trust)
	}
	if err = fraction.Fit(lnWaves, fractions); err == nil {
		err = trust.Fit(lnWaves, trusts)
	}
	return fraction, trust, err
}

// setShares fades a population out as its age nears the universe's, so that no mass jumps with redshift.
func setShares(dst []float32, populations []Population, age float64) {
	weights := make([]float64, len(populations))
	for i, p := range populations {
		left := max(1-p.Age/age, 0)
		weights[i] = p.Weight * left * left
	}
	total := max(floats.Sum(weights), math.SmallestNonzeroFloat64)
	for i, weight := range weights {
		dst[i] = float32(weight / total)
	}
}

// read interpolates a row for each lane, at x = ln(1+z). scratch holds 128 Vecs, and dst has room for 64 more than it holds.
func (t *Table) read(dst row[Vec], scratch []Vec, x *Vec) {
	var (
		place Vec
		start [kernel.Lanes]int
	)
	r := t.library.Redshifts
	kernel.Affine(&place, x, float32(1/r.Step), 0)
	kernel.Clamp(&place, &place, 0, float32(r.N-1))
	for i, at := range &place {
		whole := min(int(at), r.N-2)
		start[i], place[i] = whole*t.width, at-float32(whole)
	}
	// Each lane's numbers are copied side by side, 64 at a time, and then turned to lie across the lanes.
	rows, above := scratch[:kernel.Lanes], scratch[kernel.Lanes:]
	for first := 0; first < t.width; first += kernel.Lanes {
		for next, to := range [...][]Vec{dst[first:cap(dst)], above} {
			for i, at := range &start {
				rows[i] = Vec(t.values[at+next*t.width+first:])
			}
			kernel.Transpose(kernel.Floats(to), kernel.Lanes, rows)
		}
		kernel.Along(dst[first:min(first+kernel.Lanes, t.width)], above, &place)
	}
}
