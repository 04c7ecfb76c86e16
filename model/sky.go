package model

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

// sky describes a survey's photometry: its usual errors and colours.
type sky struct {
	Bands []bandSky
	// Order lists the bands from blue to red.
	Order []int
	// Reference lists them by how well they stand in for the I band.
	Reference []int
}

// bandSky gives a band's usual error as Depth·max(flux/Knee, 1)^Slope.
type bandSky struct {
	Depth, Knee, Slope float32
	// Colour is the band's usual magnitude less that of the first reference band.
	Colour float32
}

func (s *sky) fits(bands int) bool {
	isPermutation := func(order []int) bool { return slices.Equal(slices.Sorted(slices.Values(order)), indices(bands)) }
	return len(s.Bands) == bands && isPermutation(s.Order) && isPermutation(s.Reference) &&
		!slices.ContainsFunc(s.Bands, func(b bandSky) bool { return !(b.Depth > 0 && b.Knee > 0) })
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

const (
	magsPerLn  = 2.5 / math.Ln10
	magsPerBit = magsPerLn * math.Ln2
	// hopeless is the error, in magnitudes, past which the networks take a band as not observed.
	hopeless = 8
)

var infinity = float32(math.Inf(1))

// A view is a tile's photometry as the estimators see it.
type view struct {
	flux, extras []vec // the tile's own
	err          []vec // with the missing errors supplied

	// mag is an asinh magnitude, which bends at the survey's depth and so exists
	// for any flux. noise is its error.
	mag, noise []vec
	// seen is 1 for a band that says something, and known for one whose error was given too.
	seen, known []vec

	magnitude *vec // in the reference band, or estimated from the next best
	observed  *vec // the number of bands
}

func newView(bands int) *view {
	vecs := func() []vec { return make([]vec, bands) }
	return &view{err: vecs(), mag: vecs(), noise: vecs(), seen: vecs(), known: vecs(), magnitude: new(vec), observed: new(vec)}
}

func (s *sky) look(v *view, t *schema.Tile) {
	v.flux, v.extras, *v.observed = t.Flux, t.Extras, vec{}
	var usual, soft, x vec
	for b, band := range s.Bands {
		flux, err, mag, noise := &t.Flux[b], &v.err[b], &v.mag[b], &v.noise[b]

		kernel.Affine(&usual, flux, 1/band.Knee, 0)
		kernel.Clamp(&usual, &usual, 1, math.MaxFloat32)
		kernel.Log2(&usual, &usual)
		kernel.Affine(&usual, &usual, band.Slope, 0)
		kernel.Exp2(&usual, &usual)
		kernel.Affine(&usual, &usual, band.Depth, 0)
		kernel.Below(&x, &t.Err[b], math.SmallestNonzeroFloat32)
		kernel.MulAdd(err, &x, &usual, &t.Err[b])
		kernel.Affine(&v.known[b], &x, -1, 1)
		kernel.Below(&x, err, infinity)
		kernel.Add(v.observed, v.observed, &x)

		bend := 2 * band.Depth
		kernel.Clamp(mag, flux, -10*bend, math.MaxFloat32)
		kernel.Mul(&soft, mag, mag)
		kernel.Affine(&soft, &soft, 1, bend*bend)
		kernel.Sqrt(&soft, &soft)
		kernel.Combine(mag, mag, &soft, 0.5, 0.5)
		kernel.Log2(mag, mag)
		kernel.Affine(mag, mag, -magsPerBit, schema.ZeroPoint)
		kernel.Div(noise, err, &soft)
		kernel.Affine(noise, noise, magsPerLn, 0)
		kernel.Clamp(noise, noise, 1e-4, hopeless)
		kernel.Below(&v.seen[b], noise, hopeless)
		kernel.Mul(&v.known[b], &v.known[b], &v.seen[b])
	}
	kernel.Fill(&soft, 0.5)
	for rank, b := range slices.Backward(s.Reference) {
		kernel.Affine(&x, &v.mag[b], 1, -s.Bands[b].Colour)
		if rank == len(s.Reference)-1 {
			*v.magnitude = x
		}
		kernel.IfLess(v.magnitude, &soft, &v.seen[b], &x, v.magnitude)
	}
}

// colour sets dst to the k-th colour of neighbouring bands, and seen to 1 where it exists.
func (s *sky) colour(dst, seen *vec, v *view, k int) {
	blue, red := s.Order[k], s.Order[k+1]
	kernel.Sub(dst, &v.mag[blue], &v.mag[red])
	kernel.Mul(seen, &v.seen[blue], &v.seen[red])
}

// present sets dst to 1 where an extra input has a value.
func present(dst, extra *vec) { kernel.Below(dst, extra, infinity) }

// shiftZeroPoints adds magnitudes to each band of a tile.
func shiftZeroPoints(t *schema.Tile, magnitudes []float32) {
	for b, shift := range magnitudes {
		if shift != 0 {
			factor := float32(math.Pow(10, -0.4*float64(shift)))
			kernel.Affine(&t.Flux[b], &t.Flux[b], factor, 0)
			kernel.Affine(&t.Err[b], &t.Err[b], factor, 0)
		}
	}
}
