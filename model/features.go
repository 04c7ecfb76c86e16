package model

import "github.com/photoz/photoz/internal/kernel"

// A scale standardises one input of the networks.
type scale struct{ Centre, Spread float32 }

// reach bounds a standardised input, so that junk cannot drive a network far.
const reach = 8

func (s scale) apply(dst, value *vec) {
	kernel.Affine(dst, value, 1/s.Spread, -s.Centre/s.Spread)
	kernel.Clamp(dst, dst, -reach, reach)
}

// A measure is one quantity of a row, with 1 in valid where the row has it.
type measure struct{ value, valid *vec }

// eachMeasure visits what the density networks are told of a tile: its magnitude,
// each band against that, the colours of neighbouring bands, the errors and the
// extra inputs. The first kind of colour bridges a missing band, and the second
// is the better conditioned. floor is the least spread that the measure is given.
func (s *sky) eachMeasure(v *view, m measure, visit func(floor float32)) {
	*m.value = *v.magnitude
	kernel.Fill(m.valid, 1)
	visit(0.1)
	for b := range v.mag {
		if b != s.Reference[0] {
			kernel.Sub(m.value, &v.mag[b], v.magnitude)
			*m.valid = v.seen[b]
			visit(0.02)
		}
	}
	for k := range len(v.mag) - 1 {
		s.colour(m.value, m.valid, v, k)
		visit(0.02)
	}
	for b := range v.mag {
		kernel.Log2(m.value, &v.noise[b])
		*m.valid = v.known[b]
		visit(0.3)
	}
	for e := range v.extras {
		present(m.valid, &v.extras[e])
		*m.value = v.extras[e]
		visit(0)
	}
}

func measures(bands, extras int) int { return 3*bands - 1 + extras }

// featureCount adds to the measures a mark for each band or extra input that is
// missing, and the share of bands with no error.
func featureCount(bands, extras int) int { return measures(bands, extras) + bands + extras + 1 }

// A featurer makes the inputs of the density networks. It is for one goroutine.
type featurer struct {
	sky    *sky
	scales []scale
	measure
}

func newFeaturer(s *sky, scales []scale) *featurer {
	return &featurer{s, scales, measure{new(vec), new(vec)}}
}

// fill sets a missing measure to zero, its usual value, and marks it as missing.
func (f *featurer) fill(dst []vec, v *view) {
	next := 0
	f.sky.eachMeasure(v, f.measure, func(float32) {
		f.scales[next].apply(&dst[next], f.value)
		kernel.Mul(&dst[next], &dst[next], f.valid)
		next++
	})
	unknown := &dst[len(dst)-1]
	*unknown = vec{}
	const mark = 2
	for b := range v.seen {
		kernel.Affine(&dst[next+b], &v.seen[b], -mark, mark)
		kernel.Sub(f.value, &v.seen[b], &v.known[b])
		kernel.Combine(unknown, unknown, f.value, 1, mark/float32(len(v.seen)))
	}
	for e := range v.extras {
		x := &dst[next+len(v.seen)+e]
		present(x, &v.extras[e])
		kernel.Affine(x, x, -mark, mark)
	}
}
