package fitter_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/internal/shareddata"
	"github.com/photoz/photoz/schema"
)

var ugriz = []string{"sdss2010-u", "sdss2010-g", "sdss2010-r", "sdss2010-i", "sdss2010-z"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func builtinGrid(curves []string, set string, zMax float64) *fitter.Grid {
	var filters []fitter.Filter
	for _, name := range curves {
		filters = append(filters, fitter.AsInSpeclite(name))
	}
	return must(fitter.NewGrid(filters, must(fitter.BuiltinSEDs(set)), fitter.GridOptions{Redshifts: must(fitter.NewRedshifts(zMax, 0.005)), NoIGM: true}))
}

func TestRecoversSyntheticGalaxies(t *testing.T) {
	file := must(os.Open(shareddata.Path(t, "synthetic/cww_ab_magnitudes.csv")))
	defer file.Close()
	table := must(csv.NewReader(file).ReadAll())
	for _, columns := range [][2]int{{2, 7}, {7, 13}} { // ugriz, then UBVRIH
		f := must(fitter.New(fitter.Setup{Grid: builtinGrid(table[0][columns[0]:columns[1]], "cww", 2.5)}))
		flux, err := make([]fitter.Vec, f.Grid.Bands), make([]fitter.Vec, f.Grid.Bands)
		for i, row := range table[1:] {
			for b := range flux {
				flux[b][i] = float32(math.Pow(10, -0.4*must(strconv.ParseFloat(row[columns[0]+b], 64)))) // too small to square
				err[b][i] = 0.02 * flux[b][i]
			}
		}
		r := f.NewResult()
		f.Fit(r, flux, err, nil)
		for i, row := range table[1:] {
			z, kind := must(strconv.ParseFloat(row[1], 64)), f.Grid.Templates[r.Template[i]].Type
			// The grid's step is 0.005, so only the refinement can come this near.
			if kind != row[0] || math.Abs(float64(r.Z[i])-z) > 0.0015*(1+z) {
				t.Errorf("%s at z = %g came out as %s at %g", row[0], z, kind, r.Z[i])
			}
		}
	}
}

// plainChi2 is equations 1 and 2 of the paper, for every cell.
func plainChi2(g *fitter.Grid, flux, err []fitter.Vec, lane int) (all []float64) {
	for model := range slices.Chunk(g.Flux, g.Bands) {
		var cross, norm, chi2 float64
		for b, t := range model {
			variance := math.Pow(float64(err[b][lane]), 2)
			cross, norm = cross+float64(flux[b][lane])*float64(t)/variance, norm+float64(t)*float64(t)/variance
		}
		for b, t := range model {
			chi2 += math.Pow((float64(flux[b][lane])-max(cross/norm, 0)*float64(t))/float64(err[b][lane]), 2)
		}
		all = append(all, chi2)
	}
	return all
}

func checkAgainstPlain(t *testing.T, f *fitter.Fitter, flux, err []fitter.Vec, rows int) {
	t.Helper()
	r, n := f.NewResult(), f.Grid.Redshifts.N
	pdf := make([]fitter.Vec, n)
	f.FitPDF(r, flux, err, nil)
	fillPDF(pdf, make([]fitter.Vec, len(pdf)), r)
	for i := range rows {
		chi2 := plainChi2(f.Grid, flux, err, i)
		least, want := slices.Min(chi2), make([]float64, n)
		z := math.Log1p(float64(r.Z[i])) / f.Grid.Redshifts.Step
		cells := chi2[int(r.Template[i])*n:]
		chosen := min(cells[int(z)], cells[min(int(z)+1, n-1)])
		if tolerance := 0.05 + 1e-4*least; !(chosen-least < tolerance && math.Abs(float64(r.Chi2[i])-least) < tolerance) {
			t.Fatalf("row %d: χ² is given as %g, is %g at the chosen cell, and %g at the best", i, r.Chi2[i], chosen, least)
		}
		for cell, value := range chi2 {
			want[cell%n] += math.Exp((least - value) / 2)
		}
		floats.Scale(1/floats.Sum(want), want)
		for z := range want {
			if !(math.Abs(float64(pdf[z][i])-want[z]) < 0.01) {
				t.Fatalf("row %d: p at point %d is %g, want %g", i, z, pdf[z][i], want[z])
			}
		}
	}
}

func TestAgreesWithFloat64OnRealRows(t *testing.T) {
	f := must(fitter.New(fitter.Setup{Grid: builtinGrid(ugriz, "cww", 1)}))
	source := must(catalog.Open([]string{shareddata.Path(t, "sdss/train.parquet")}, catalog.Options{}))
	defer source.Close()
	layout := must(schema.Preset("sdss")).Layout()
	reading, tile := must(schema.Resolve(source.Schema(), layout, schema.Options{})), schema.NewTile(layout)
	for batch, err := range source.Batches(nil) {
		if err != nil {
			t.Fatal(err)
		}
		for start := 0; start < 640; start += kernel.Lanes {
			reading.Normalise(batch, start, tile)
			checkAgainstPlain(t, f, tile.Flux, tile.Err, tile.N)
		}
		batch.Release()
		break
	}
}

// observe draws a tile of the grid's own cells, with a fractional error.
func observe(g *fitter.Grid, noise func(lane int) float64, random *rand.Rand) (flux, err []fitter.Vec, cells [kernel.Lanes]int) {
	flux, err = make([]fitter.Vec, g.Bands), make([]fitter.Vec, g.Bands)
	for i := range cells {
		cells[i] = random.IntN(len(g.Flux) / g.Bands)
		for b, value := range g.Flux[cells[i]*g.Bands:][:g.Bands] {
			err[b][i] = value * float32(noise(i))
			flux[b][i] = value + err[b][i]*float32(random.NormFloat64())
		}
	}
	return flux, err, cells
}

func TestBrightFaintMissingAndNegativeRows(t *testing.T) {
	f := must(fitter.New(fitter.Setup{Grid: builtinGrid(ugriz, "cwwsb", 1)}))
	flux, err, _ := observe(f.Grid, func(lane int) float64 { return []float64{1e-4, 1e-3, 0.01, 0.1, 2}[lane%5] }, rand.New(rand.NewPCG(1, 1)))
	for b := range flux {
		flux[b][b], err[b][b] = 0, float32(math.Inf(1))
		flux[b][8] = -flux[b][8]
	}
	checkAgainstPlain(t, f, flux, err, kernel.Lanes)

	// A faint row has the same bits with no bright neighbour.
	together, alone := f.NewResult(), f.NewResult()
	f.FitPDF(together, flux, err, nil)
	for b := range flux {
		flux[b], err[b] = fitter.Vec{flux[b][13]}, fitter.Vec{err[b][13]}
	}
	f.FitPDF(alone, flux, err, nil)
	n := f.Grid.Redshifts.N
	p, q, cdf := make([]fitter.Vec, n), make([]fitter.Vec, n), make([]fitter.Vec, n)
	fillPDF(p, cdf, alone)
	fillPDF(q, cdf, together)
	for z := range p {
		if p[z][0] != q[z][13] {
			t.Fatalf("point %d depends on the other rows", z)
		}
	}
	if allocations := testing.AllocsPerRun(3, func() { f.FitPDF(alone, flux, err, nil) }); allocations > 0 {
		t.Errorf("a fit allocates %g times", allocations)
	}
}

func TestWithoutPhotometryThePriorIsLeft(t *testing.T) {
	g := builtinGrid(ugriz, "cww", 3)
	f := must(fitter.New(fitter.Setup{Grid: g, Prior: fitter.NewPublishedPrior(g)}))
	flux, err, pdf := make([]fitter.Vec, 5), make([]fitter.Vec, 5), make([]fitter.Vec, g.Redshifts.N)
	for b := range err {
		kernel.Fill(&err[b], float32(math.Inf(1)))
	}
	r, magnitudes := f.NewResult(), fitter.Vec{15, 21.7, 24}
	f.FitPDF(r, flux, err, &magnitudes)
	fillPDF(pdf, make([]fitter.Vec, len(pdf)), r)
	for i, m := range magnitudes[:3] {
		var got, want, total float64
		for k, z := range g.Redshifts.Values() {
			for _, kind := range []string{"E", "Sbc", "Im"} {
				p := fitter.PublishedPrior(z, kind, float64(m)) * (1 + z)
				want, total = want+p*z, total+p
			}
			got += float64(pdf[k][i]) * z
		}
		if want /= total; math.Abs(got/want-1) > 0.04 {
			t.Errorf("at magnitude %g the mean redshift is %g, want %g", m, got, want)
		}
	}
}

func TestCalibrationFindsAZeroPoint(t *testing.T) {
	g, random := builtinGrid(ugriz, "cww", 1), rand.New(rand.NewPCG(2, 2))
	var galaxies []fitter.Galaxy
	for range 20 {
		flux, err, cells := observe(g, func(int) float64 { return 0.02 }, random)
		for i, cell := range cells {
			x := fitter.Galaxy{Magnitude: 18 + random.Float32(), Z: float32(g.Redshifts.At(cell % g.Redshifts.N)), Weight: 1}
			for b := range flux {
				x.Flux, x.Err = append(x.Flux, flux[b][i]), append(x.Err, err[b][i])
			}
			x.Flux[1] *= float32(math.Pow(10, -0.4*0.1))
			if i == 0 {
				x.Flux[3] *= 1e-3 // junk
			}
			galaxies = append(galaxies, x)
		}
	}
	c := must(fitter.Calibrate(g, galaxies))
	for b, want := range []float64{0, 0.1, 0, 0, 0} {
		if got := c.ZeroPoints[b] - c.ZeroPoints[2]; math.Abs(got-want) > 0.015 {
			t.Errorf("band %d is %+.3f mag from r, want %+.1f", b, got, want)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for _, output := range []string{"best", "pdf", "trained"} {
		for _, size := range [][2]int{{5, 8}, {6, 8}, {8, 8}, {30, 8}, {5, 31}, {8, 31}, {5, 124}} {
			for _, rows := range []struct {
				name  string
				noise float64
			}{{"faint", 0.05}, {"bright", 0.001}} {
				b.Run(fmt.Sprintf("%s/bands=%d/templates=%d/%s", output, size[0], size[1], rows.name), func(b *testing.B) {
					benchmarkFit(b, size[0], size[1], rows.noise, output)
				})
			}
		}
	}
}

func benchmarkFit(b *testing.B, bands, templates int, noise float64, output string) {
	random := rand.New(rand.NewPCG(3, 3))
	g := &fitter.Grid{Redshifts: fitter.Redshifts{Step: 0.005, N: 301}, Bands: bands, Templates: make([]fitter.Template, templates)}
	for range templates * 301 * bands {
		g.Flux = append(g.Flux, 0.2+0.8*random.Float32())
	}
	setup := fitter.Setup{Grid: g}
	if output == "trained" { // as a trained model fits broad bands
		setup.Prior, setup.Coarse = fitter.NewPublishedPrior(g), &fitter.Coarse{Stride: 3}
	}
	f := must(fitter.New(setup))
	flux, err, _ := observe(g, func(int) float64 { return noise }, random)
	r, pdf, cdf := f.NewResult(), make([]fitter.Vec, 301), make([]fitter.Vec, 301)
	for b.Loop() {
		if output != "best" {
			f.FitPDF(r, flux, err, new(fitter.Vec))
			fillPDF(pdf, cdf, r)
		} else {
			f.Fit(r, flux, err, nil)
		}
	}
	b.ReportMetric(float64(b.N*kernel.Lanes)/b.Elapsed().Seconds(), "rows/s")
}

// fillPDF normalises the probability that a Result gives each grid point.
func fillPDF(dst, cdf []fitter.Vec, r *fitter.Result) {
	var one, total, none fitter.Vec
	kernel.Fill(&one, 1)
	r.Density(dst, cdf, &total, &one)
	kernel.Div(&total, &one, &total)
	kernel.Mix(dst, dst, dst, &total, &none)
}
