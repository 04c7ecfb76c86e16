package infer

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

// MagsPerLn turns a change in ln(flux) into magnitudes.
const MagsPerLn = 2.5 / math.Ln10

const magsPerBit = MagsPerLn * math.Ln2

var infinity = float32(math.Inf(1))

// A View is a tile's photometry as the estimators see it.
type View struct {
	photometry *stored.Photometry

	N            int   // rows
	Flux, Extras []vec // the tile's own
	Err          []vec // with the missing errors supplied
	usual        []vec // the survey's error at that flux

	// Mag is an asinh magnitude, which bends at the survey's depth and so exists
	// for any flux. Noise is its error.
	Mag, Noise []vec
	// Seen is 1 for a band that says something, and Known for one whose error was given too.
	Seen, Known []vec

	Magnitude *vec // in the reference band, or estimated from the next best
	Observed  *vec // the number of bands
}

// NewView makes one goroutine's view. It keeps p.
func NewView(p *stored.Photometry) *View {
	vecs := func() []vec { return make([]vec, len(p.Bands)) }
	return &View{photometry: p, Err: vecs(), usual: vecs(), Mag: vecs(), Noise: vecs(), Seen: vecs(), Known: vecs(), Magnitude: new(vec), Observed: new(vec)}
}

// Load makes v the view of t.
func (v *View) Load(t *schema.Tile) {
	p := v.photometry
	v.N, v.Flux, v.Extras, *v.Observed = t.N, t.Flux, t.Extras, vec{}
	var soft, x vec
	for b, band := range p.Bands {
		flux, err, usual, mag, noise := &t.Flux[b], &v.Err[b], &v.usual[b], &v.Mag[b], &v.Noise[b]

		// σ = the given error, or else Depth·max(f/Knee, 1)^Slope
		kernel.Affine(usual, flux, 1/band.Knee, 0)
		kernel.Clamp(usual, usual, 1, math.MaxFloat32)
		kernel.Log2(usual, usual)
		kernel.Affine(usual, usual, band.Slope, 0)
		kernel.Exp2(usual, usual)
		kernel.Affine(usual, usual, band.Depth, 0)
		kernel.Below(&x, &t.Err[b], math.SmallestNonzeroFloat32)
		kernel.MulAdd(err, &x, usual, &t.Err[b])
		kernel.Affine(&v.Known[b], &x, -1, 1)
		kernel.Below(&x, err, infinity)
		kernel.Add(v.Observed, v.Observed, &x)

		// s = √(f² + bend²),  mag = 23.9 − 2.5·log₁₀((f + s)/2),  noise = 1.086·σ/s
		bend := p.Bend * band.Depth
		kernel.Clamp(mag, flux, -10*bend, math.MaxFloat32)
		kernel.Mul(&soft, mag, mag)
		kernel.Affine(&soft, &soft, 1, bend*bend)
		kernel.Sqrt(&soft, &soft)
		kernel.Combine(mag, mag, &soft, 0.5, 0.5)
		kernel.Log2(mag, mag)
		kernel.Affine(mag, mag, -magsPerBit, schema.ZeroPoint)
		kernel.Div(noise, err, &soft)
		kernel.Affine(noise, noise, MagsPerLn, 0)
		kernel.Clamp(noise, noise, 1e-4, p.HopelessError)
		kernel.Below(&v.Seen[b], noise, p.HopelessError)
		kernel.Mul(&v.Known[b], &v.Known[b], &v.Seen[b])
	}
	// magnitude = mag − Colour, in the first reference band that is seen
	kernel.Fill(&soft, 0.5)
	for rank, b := range slices.Backward(p.Reference) {
		kernel.Affine(&x, &v.Mag[b], 1, -p.Bands[b].Colour)
		if rank == len(p.Reference)-1 {
			*v.Magnitude = x
		}
		kernel.IfLess(v.Magnitude, &soft, &v.Seen[b], &x, v.Magnitude)
	}
}

// Colour sets dst to the k-th colour of neighbouring bands, and seen to 1 where it exists.
func (v *View) Colour(dst, seen *vec, k int) {
	blue, red := v.photometry.Order[k], v.photometry.Order[k+1]
	kernel.Sub(dst, &v.Mag[blue], &v.Mag[red])
	kernel.Mul(seen, &v.Seen[blue], &v.Seen[red])
}

// Tilt gives each band's magnitude less the mean of all, and 1 in valid for rows with every band.
func (v *View) Tilt(dst []vec, valid *vec) {
	var mean vec
	kernel.Fill(valid, 1)
	for b := range v.Mag {
		kernel.Combine(&mean, &mean, &v.Mag[b], 1, 1/float32(len(v.Mag)))
		kernel.Mul(valid, valid, &v.Seen[b])
	}
	for b := range v.Mag {
		kernel.Sub(&dst[b], &v.Mag[b], &mean)
	}
}

// Present sets dst to 1 where an extra input has a value.
func Present(dst, extra *vec) { kernel.Below(dst, extra, infinity) }
