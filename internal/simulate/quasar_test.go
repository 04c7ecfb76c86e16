package simulate

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/schema"
)

func medianOf(values []float64) float64 {
	return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

func TestQuasarsLookLikeThoseOfSDSS(t *testing.T) {
	batch := firstBatch(t, Options{Survey: "sdss", Rows: 10000, Seed: 1, Stars: 0.1, Quasars: 0.6})
	z, u, g, point := numbers(batch, "z_spec"), numbers(batch, "mag_u"), numbers(batch, "mag_g"), numbers(batch, ColumnPointSource)
	shares := map[string]float64{}
	var redshifts, points, near, far []float64
	for row := range z {
		class := column(batch, "class").ValueStr(row)
		if shares[class] += 1e-4; class != "QSO" {
			continue
		}
		if column(batch, "sed_true").IsValid(row) {
			t.Fatalf("the quasar in row %d has a galaxy's type", row)
		}
		redshifts, points = append(redshifts, z[row]), append(points, point[row])
		if z[row] < 2.2 {
			near = append(near, u[row]-g[row])
		} else if z[row] > 3.3 {
			far = append(far, u[row]-g[row])
		}
	}
	if got := []float64{shares["GALAXY"], shares["QSO"], shares["STAR"]}; !floats.EqualApprox(got, []float64{0.3, 0.6, 0.1}, 0.02) {
		t.Errorf("the shares are %v", shares)
	}
	if m := medianOf(redshifts); m < 1.2 || m > 1.8 || slices.Max(redshifts) < 4 || stat.Mean(points, nil) < 0.95 {
		t.Errorf("the median redshift is %g, the highest %g, and %g are point-like", m, slices.Max(redshifts), stat.Mean(points, nil))
	}
	// Quasars have an ultraviolet excess, u−g < 0.6, until the Lyman forest enters u.
	if spread := stat.StdDev(near, nil); medianOf(near) > 0.6 || spread < 0.1 || spread > 0.4 || medianOf(far) < 1.5 {
		t.Errorf("u−g is %g ± %g below z = 2.2, and %g above 3.3", medianOf(near), spread, medianOf(far))
	}
}

func TestNoiseScaleKeepsTheObjects(t *testing.T) {
	for _, name := range schema.PresetNames() {
		o := Options{Survey: name, Rows: 2000, Seed: 4, Stars: 0.1, Quasars: 0.1}
		usual := firstBatch(t, o)
		o.NoiseScale = 0.2
		deep := firstBatch(t, o)
		o.NoiseScale = leastNoiseScale
		exact := firstBatch(t, o)
		for _, same := range []string{"z_spec", "sed_true", "class"} {
			if !array.Equal(column(usual, same), column(deep, same)) {
				t.Errorf("%s: %s has changed", name, same)
			}
		}
		survey, _ := schema.Preset(name)
		truth, _, _ := normalised(t, exact, survey)
		usualFlux, usualErr, _ := normalised(t, usual, survey)
		deepFlux, deepErr, _ := normalised(t, deep, survey)
		for b := range truth {
			var noise, quoted []float64
			for row, f := range truth[b] {
				noise = append(noise, (deepFlux[b][row]-f)/(usualFlux[b][row]-f))
				quoted = append(quoted, deepErr[b][row]/usualErr[b][row])
			}
			if math.Abs(medianOf(noise)-0.2) > 0.005 || math.Abs(medianOf(quoted)-0.2) > 0.005 {
				t.Errorf("%s, band %d: the noise is × %g and the errors × %g", name, b, medianOf(noise), medianOf(quoted))
			}
		}
	}
}

func TestSharesAndScalesOutOfRange(t *testing.T) {
	for want, o := range map[string]Options{
		"--quasars is -0.1": {Quasars: -0.1}, "--quasars is NaN": {Quasars: math.NaN()}, "add up to": {Stars: 0.6, Quasars: 0.5},
		"--noise-scale is -1": {NoiseScale: -1}, "--noise-scale is +Inf": {NoiseScale: math.Inf(1)},
	} {
		o.Survey, o.Rows = "sdss", 1
		if _, err := New(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
