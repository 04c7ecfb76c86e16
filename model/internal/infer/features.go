package infer

import (
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// standardise sets dst = (value − Centre)/Spread for the k-th input, from least up to the limit, or to 0 where valid is 0.
func standardise(dst, value, valid *vec, scaling *stored.Scaling, k int, least float32) {
	s := scaling.Inputs[k]
	kernel.Feature(dst, value, valid, 1/s.Spread, -s.Centre/s.Spread, max(least, -scaling.Limit), scaling.Limit)
}

// A Measure says what sort of quantity an input of the density networks is.
type Measure int

// The sorts of measure.
const (
	MeasureMagnitude Measure = iota
	MeasureColour
	MeasureError
	MeasureExtra
)

// EachMeasure visits what the density networks are told of a tile: its magnitude,
// each band against that, the colours of neighbouring bands, the errors and the
// extra inputs. The first kind of colour bridges a missing band, and the second
// is the better conditioned. At each visit valid is 1 where the row has the value.
// The errors are in magnitudes or, if relative, against the survey's usual ones.
func (v *View) EachMeasure(value, valid *vec, relative bool, visit func(Measure)) {
	*value = *v.Magnitude
	kernel.Fill(valid, 1)
	visit(MeasureMagnitude)
	for b := range v.Mag {
		if b != v.photometry.Reference[0] {
			kernel.Sub(value, &v.Mag[b], v.Magnitude)
			*valid = v.Seen[b]
			visit(MeasureColour)
		}
	}
	for k := range len(v.Mag) - 1 {
		v.Colour(value, valid, k)
		visit(MeasureColour)
	}
	for b := range v.Mag {
		if *value = v.Noise[b]; relative {
			kernel.Div(value, &v.Err[b], &v.usual[b])
		}
		kernel.Log2(value, value)
		*valid = v.Known[b]
		visit(MeasureError)
	}
	for e := range v.Extras {
		Present(valid, &v.Extras[e])
		*value = v.Extras[e]
		visit(MeasureExtra)
	}
}

// MeasureCount is the number of visits that [View.EachMeasure] makes.
func MeasureCount(bands, extras int) int { return 3*bands - 1 + extras }

// FeatureCount adds to the measures a mark for each band or extra input that is
// missing, and the share of bands with no error.
func FeatureCount(bands, extras int) int { return MeasureCount(bands, extras) + bands + extras + 1 }

// Features makes the inputs of the density networks. It is for one goroutine.
type Features struct {
	density      *stored.Density
	value, valid *vec
}

// NewFeatures keeps d.
func NewFeatures(d *stored.Density) *Features { return &Features{d, new(vec), new(vec)} }

// Fill sets a missing measure to zero, its usual value, and marks it as missing.
func (f *Features) Fill(dst []vec, v *View) {
	next, mark, deepest := 0, f.density.MissingMark, f.density.Deepest
	v.EachMeasure(f.value, f.valid, deepest > 0, func(measure Measure) {
		least := -infinity
		if measure == MeasureError && deepest > 0 {
			least = -deepest
		}
		standardise(&dst[next], f.value, f.valid, &f.density.Scaling, next, least)
		next++
	})
	// A band's mark is mark·(1 − seen); the last input is mark·Σ(seen − known)/bands.
	unknown := &dst[len(dst)-1]
	*unknown = vec{}
	kernel.MissingMarks(v.Seen, v.Known, dst[next:], unknown, mark, mark/float32(len(v.Seen)))
	for e := range v.Extras {
		x := &dst[next+len(v.Seen)+e]
		Present(x, &v.Extras[e])
		kernel.Affine(x, x, -mark, mark)
	}
}
