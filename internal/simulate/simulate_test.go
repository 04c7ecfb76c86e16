package simulate

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/internal/cosmology"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

// firstBatch simulates a catalogue that fits in one batch.
func firstBatch(t *testing.T, o Options) arrow.RecordBatch {
	t.Helper()
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	o.Allocator = mem
	c, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	for batch, err := range c.Batches() {
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(batch.Release)
		return batch
	}
	t.Fatal("no batch")
	return nil
}

func column(batch arrow.RecordBatch, name string) arrow.Array {
	return batch.Column(batch.Schema().FieldIndices(name)[0])
}

func numbers(batch arrow.RecordBatch, name string) (values []float64) {
	for _, v := range column(batch, name).(*array.Float32).Float32Values() {
		values = append(values, float64(v))
	}
	return values
}

func TestDimmingMatchesAstropy(t *testing.T) {
	// FlatLambdaCDM(H0=70, Om0=0.3).distmod(1) is 44.1002.
	// A flat spectrum has the K-correction −2.5 log₁₀(1+z).
	mag := schema.ZeroPoint - 2.5*math.Log10(bandFlux(-21, 1, cosmology.Default().ComovingDistance(1)))
	if want := -21 + 44.1002 - 2.5*math.Log10(2); math.Abs(mag-want) > 1e-3 {
		t.Errorf("M = −21 at z = 1 has m = %g, want %g", mag, want)
	}
}

func TestSampleOfThePaper(t *testing.T) {
	batch := firstBatch(t, Options{Survey: "ubvrih", Rows: 16000, Seed: 1})
	z := numbers(batch, "z_spec")
	slices.Sort(z)
	low, high := stat.CDF(0.5, stat.Empirical, z, nil), 1-stat.CDF(1, stat.Empirical, z, nil)
	t.Logf("z < 0.5, to 1, beyond: %.3f %.3f %.3f", low, 1-low-high, high)
	if math.Abs(low-0.4) > 0.05 || math.Abs(high-0.2) > 0.05 || z[len(z)-1] > 3.5 || z[len(z)-1] < 2.5 {
		t.Errorf("the sample is far from 2:2:1, or ends at z = %g", z[len(z)-1])
	}
	if faintest := slices.Max(numbers(batch, "mag_H")); faintest > 20.5 || faintest < 20.49 {
		t.Errorf("the faintest H is %g", faintest)
	}
	row := slices.Index(numbers(batch, "mag_U"), 99)
	if limit := numbers(batch, "mag_err_U")[row]; math.Abs(limit-(25.1+2.5*math.Log10(5))) > 1e-4 {
		t.Errorf("a non-detection in U has the limit %g", limit)
	}
}

// normalised reads a batch as a model would.
func normalised(t *testing.T, batch arrow.RecordBatch, survey schema.Survey) (flux, errs [][]float64, flags []schema.Flags) {
	t.Helper()
	reading, err := schema.Resolve(batch.Schema(), survey.Layout(), schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	flux, errs = make([][]float64, len(survey.Bands)), make([][]float64, len(survey.Bands))
	tile := schema.NewTile(survey.Layout())
	for start := 0; start < int(batch.NumRows()); start += kernel.Lanes {
		reading.Normalise(batch, start, tile)
		flags = append(flags, tile.Flags[:tile.N]...)
		for b := range flux {
			for lane := range tile.N {
				flux[b], errs[b] = append(flux[b], float64(tile.Flux[b][lane])), append(errs[b], float64(tile.Err[b][lane]))
			}
		}
	}
	return flux, errs, flags
}

func TestPresetsReadBackWithHonestErrors(t *testing.T) {
	const objects, copies = 200, 50
	for _, name := range schema.PresetNames() {
		survey, _ := schema.Preset(name)
		o := Options{Survey: name, Rows: objects, Seed: 3, Stars: 0.2, Noiseless: true}
		truth, _, _ := normalised(t, firstBatch(t, o), survey)
		o.Rows, o.Copies, o.Noiseless = objects*copies, copies, false
		flux, errs, flags := normalised(t, firstBatch(t, o), survey)
		if i := slices.IndexFunc(flags, func(f schema.Flags) bool { return f&^schema.FlagNotDetected != 0 }); i >= 0 {
			t.Errorf("%s: row %d has the flags %b", name, i, flags[i])
		}
		for b := range flux {
			var pulls []float64
			for row, f := range flux[b] {
				if want := truth[b][row/copies]; want > 4*errs[b][row] {
					pulls = append(pulls, (f-want)/errs[b][row])
				}
			}
			if mean, sd := stat.MeanStdDev(pulls, nil); !(math.Abs(mean) < 0.1 && math.Abs(sd-1) < 0.05) {
				t.Errorf("%s %s: residuals are %.3f ± %.3f errors", name, survey.Bands[b].Name, mean, sd)
			}
		}
	}
}

func TestMagnitudesAreReadAsTheFluxesWritten(t *testing.T) {
	for _, name := range schema.PresetNames() {
		survey, _ := schema.Preset(name)
		scope, err := newTelescope(survey, true, 1)
		if err != nil {
			t.Fatal(err)
		}
		rows := newColumns(len(survey.Bands), 1)
		for b := range survey.Bands {
			rows.mag[b][0], rows.magErr[b][0] = scope.magnitude(b, 3)
		}
		batch := rows.batch(memory.DefaultAllocator, newSchema(survey.BandNames(), scope.system, false), 1)
		flux, _, _ := normalised(t, batch, survey)
		batch.Release()
		for b := range flux {
			if math.Abs(flux[b][0]-3) > 1e-3 {
				t.Errorf("%s %s: 3 µJy is read as %g", name, survey.Bands[b].Name, flux[b][0])
			}
		}
	}
}

func TestStarsAreSmallAndAtRest(t *testing.T) {
	batch := firstBatch(t, Options{Survey: "sdss", Rows: 4000, Stars: 0.25})
	z, point := numbers(batch, "z_spec"), numbers(batch, ColumnPointSource)
	var stars, agree int
	for row := range z {
		star := column(batch, "class").ValueStr(row) == schema.ClassStar.String()
		if star != (z[row] == 0) || star != column(batch, "sed_true").IsNull(row) {
			t.Fatalf("row %d is part star, part galaxy", row)
		}
		if star {
			stars++
		}
		if star == (point[row] == 1) {
			agree++
		}
	}
	if stars < 900 || stars > 1100 || agree < 3900 {
		t.Errorf("%d stars; the classifier is right for %d of 4000", stars, agree)
	}
}

func TestSeedFixesTheRows(t *testing.T) {
	o := Options{Survey: "sdss", Rows: 2*batchRows + 5, Seed: 7, CWWOnly: true}
	c, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	var z []float64
	var ids []int64
	for batch, err := range c.Batches() {
		if err != nil {
			t.Fatal(err)
		}
		z, ids = append(z, numbers(batch, "z_spec")...), append(ids, column(batch, "id").(*array.Int64).Int64Values()...)
		batch.Release()
	}
	if len(slices.Compact(ids)) != o.Rows || ids[o.Rows-1] != int64(o.Rows-1) {
		t.Errorf("%d ids for %d rows", len(ids), o.Rows)
	}
	o.Rows = 100
	if !slices.Equal(numbers(firstBatch(t, o), "z_spec"), z[:100]) {
		t.Error("a shorter catalogue has other rows")
	}
	o.Seed++
	if slices.Equal(numbers(firstBatch(t, o), "z_spec"), z[:100]) {
		t.Error("another seed gives the same rows")
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, o := range map[string]Options{
		"--rows is 0":    {Survey: "sdss"},
		"--stars is 20":  {Survey: "sdss", Rows: 1, Stars: 20},
		"--copies is -1": {Survey: "sdss", Rows: 1, Copies: -1},
		`survey "sdds"`:  {Survey: "sdds", Rows: 1},
	} {
		if _, err := New(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkMillionRows(b *testing.B) {
	for _, survey := range schema.PresetNames() {
		b.Run(survey, func(b *testing.B) {
			for b.Loop() {
				c, err := New(Options{Survey: survey, Rows: 1e6})
				if err != nil {
					b.Fatal(err)
				}
				for batch, err := range c.Batches() {
					if err != nil {
						b.Fatal(err)
					}
					batch.Release()
				}
			}
		})
	}
}
