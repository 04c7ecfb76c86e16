package fitter_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
)

func learntSetup(zMax float64, reference int, curves ...string) fitter.Setup {
	var filters []fitter.Filter
	for _, name := range curves {
		filters = append(filters, must(fitter.BuiltinFilter(name)))
	}
	s := must(fitter.NewLearntSetup(filters, fitter.LearntOptions{Redshifts: must(fitter.NewRedshifts(zMax, 0.02)), Reference: reference}))
	s.Floor = slices.Repeat([]float32{0.03}, len(filters))
	return s
}

// plainCell is the likelihood of one cell in bits, as the model's format describes it, and the part that the kernel ranks by.
func plainCell(s fitter.Setup, cell int, flux, err []fitter.Vec, lane int) (bits, gaussian float64) {
	g, m := s.Grid, s.Mismatch
	var cross, squares, signal, logWeights, bands float64
	for b := range g.Bands {
		f, t := float64(flux[b][lane]), float64(g.Flux[cell*g.Bands+b])
		share := math.Hypot(float64(s.Floor[b]), float64(m.Error[cell%g.Redshifts.N/m.Span*g.Bands+b]))
		if w := 1 / (math.Pow(float64(err[b][lane]), 2) + share*share*f*f); w > 0 {
			cross, squares, signal, logWeights, bands = cross+w*f*t, squares+w*t*t, signal+w*f*f, logWeights+math.Log2(w), bands+1
		}
	}
	chi2, tails, prior := signal-cross*cross/squares, float64(m.Tails), float64(s.Prior.Log2[cell*kernel.Knots+3])
	norm := (logWeights - math.Log2(1+signal*math.Log2E/2)) / 2
	return prior + norm - (tails+bands-1)/2*math.Log2(1+chi2/tails), prior - chi2*math.Log2E/2
}

func TestMismatchAndTypesFollowTheirEquations(t *testing.T) {
	s := learntSetup(3, 3, ugriz...)
	g, n, random := s.Grid, s.Grid.Redshifts.N, rand.New(rand.NewPCG(1, 2))
	flux, err := make([]fitter.Vec, g.Bands), make([]fitter.Vec, g.Bands)
	var magnitude fitter.Vec
	for i := range magnitude {
		magnitude[i] = s.Prior.Brightest + 3*s.Prior.Step
		for b, value := range g.Flux[(random.IntN(len(g.Templates))*n+random.IntN(n/2))*g.Bands:][:g.Bands] {
			flux[b][i], err[b][i] = value*float32(1+0.1*random.NormFloat64()), 0.05*value
		}
		if i%4 == 0 {
			flux[i%5][i], err[i%5][i] = 0, float32(math.Inf(1))
		}
	}
	f := must(fitter.New(s))
	r, types := f.NewResult(), make([]fitter.Vec, len(fitter.Types()))
	f.FitPDF(r, flux, err, &magnitude)
	f.NewClassifier(fitter.Types()).Classify(types, r)
	const power = 0.25 // which keeps the least probable points above the floor
	var total, powers, one fitter.Vec
	kernel.Fill(&powers, power)
	kernel.Fill(&one, 1)
	tempered := slices.Repeat([]fitter.Vec{one}, n)
	r.Temper(tempered, &total, &powers)
	for i := range magnitude {
		want, bits, gaussian := make([]float64, n), make([][]float64, n), make([]float64, len(g.Templates))
		for z := range n {
			bits[z] = make([]float64, len(g.Templates))
			for k := range g.Templates {
				bits[z][k], gaussian[k] = plainCell(s, k*n+z, flux, err, i)
			}
			want[z] = bits[z][floats.MaxIdx(gaussian)]
		}
		best, wrong := floats.MaxIdx(want), 0
		for z := range n {
			if math.Abs(math.Log2(float64(tempered[z][i]))/power-(want[z]-want[best])) > 0.02 {
				wrong++
			}
		}
		if wrong > 1 { // rounding may break one tie between templates the other way
			t.Errorf("row %d: %d of the levels are wrong", i, wrong)
		}
		shares := make([]float64, len(types))
		for k, template := range g.Templates {
			shares[slices.Index(fitter.Types(), template.Type)] += math.Exp2(bits[best][k] - want[best])
		}
		for k, share := range shares {
			if want := share / floats.Sum(shares); math.Abs(float64(types[k][i])-want) > 0.01 {
				t.Errorf("row %d: type %d has the probability %g, want %g", i, k, types[k][i], want)
			}
		}
	}
}

// The medians are those of SDSS's main sample (Strauss et al. 2002), VVDS (Le Fèvre et al. 2005) and COSMOS (Ilbert et al. 2009).
func TestLearntPriorHasTheRedshiftsOfDeepAndShallowSurveys(t *testing.T) {
	s := learntSetup(6, 3, ugriz...)
	n := s.Grid.Redshifts.N
	for magnitude, want := range map[float32]float64{17: 0.12, 23: 0.78, 25: 1.15} {
		knot, p := int((magnitude-s.Prior.Brightest)/s.Prior.Step+0.5), make([]float64, n)
		for cell := range len(s.Grid.Templates) * n {
			p[cell%n] += math.Exp2(float64(s.Prior.Log2[cell*kernel.Knots+knot]))
		}
		half, _ := slices.BinarySearch(floats.CumSum(p, p), 0.5)
		if got := s.Grid.Redshifts.At(half); math.Abs(got/want-1) > 0.25 {
			t.Errorf("the median redshift at i = %g is %.2f, want about %g", magnitude, got, want)
		}
	}
}

func TestMismatchOfTheWrongShapeIsRefused(t *testing.T) {
	s := learntSetup(0.5, 0, ugriz[2:4]...)
	good := *s.Mismatch
	for _, bad := range []fitter.Mismatch{
		{Span: 0, Error: good.Error, Tails: 6}, {Span: 5, Error: good.Error[:2], Tails: 6},
		{Span: good.Span, Error: good.Error[1:], Tails: 6}, {Span: good.Span, Error: good.Error},
	} {
		s.Mismatch = &bad
		if _, err := fitter.New(s); err == nil {
			t.Errorf("a span of %d with %d errors and tails of %g was accepted", bad.Span, len(bad.Error), bad.Tails)
		}
	}
}
