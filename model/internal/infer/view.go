package infer

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

// MagsPerLn turns a change in ln(flux) into magnitudes.
const MagsPerLn = kernel.MagsPerLn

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
	var half, x vec
	for b, band := range p.Bands {
		flux, given := &t.Flux[b], &t.Err[b]
		kernel.BandError(&v.Err[b], &v.usual[b], v.Observed, flux, given, band.Depth, 1/band.Knee, band.Slope)
		kernel.AsinhMagnitude(&v.Mag[b], &v.Noise[b], &v.Seen[b], &v.Known[b], flux, &v.Err[b], given, p.Bend*band.Depth, schema.ZeroPoint, p.HopelessError)
	}
	// magnitude = mag − Colour, in the first reference band that is seen
	kernel.Fill(&half, 0.5)
	for rank, b := range slices.Backward(p.Reference) {
		kernel.Affine(&x, &v.Mag[b], 1, -p.Bands[b].Colour)
		if rank == len(p.Reference)-1 {
			*v.Magnitude = x
		}
		kernel.IfLess(v.Magnitude, &half, &v.Seen[b], &x, v.Magnitude)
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
	kernel.AddBands(v.Mag, v.Seen, &mean, valid, 1/float32(len(v.Mag)))
	kernel.Less(dst[:len(v.Mag)], v.Mag, &mean)
}

// Present sets dst to 1 where an extra input has a value.
func Present(dst, extra *vec) { kernel.Below(dst, extra, infinity) }
