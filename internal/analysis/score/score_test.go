package score

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/photoz/photoz/schema"
)

func near[T ~float64](t *testing.T, name string, got T, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s = %v, want %v ± %v", name, got, want, tolerance)
	}
}

func TestPointByHand(t *testing.T) {
	nan := math.NaN()
	// With every truth 1, Δz/(1+z) is −0.02, 0, 0.01, 0.05 and 0.5.
	s := Point([]float64{0.96, 1, 1.02, 1.1, 2, nan, 3}, []float64{1, 1, 1, 1, 1, 1, nan})
	near(t, "rows", float64(s.Rows), 6, 0)
	near(t, "bias", s.Bias, 0.01, 1e-12)
	near(t, "nmad", s.NMAD, 1.4826*0.03, 1e-12)
	near(t, "rms", s.RMS, math.Sqrt((0.0016+0.0004+0.01+1)/5), 1e-12)
	near(t, "outliers", s.Outliers, 2.0/6, 1e-12)
	near(t, "3σ outliers", s.Outliers3Sigma, 2.0/6, 1e-12)
	near(t, "unanswered", s.Unanswered, 1.0/6, 1e-12)
	if empty := Point(nil, nil); !math.IsNaN(empty.NMAD) || !math.IsNaN(empty.Outliers) {
		t.Errorf("no rows gave %+v", empty)
	}
}

func TestHistogramAgreesWithExactOrder(t *testing.T) {
	for _, sigma := range []float64{0.002, 0.02, 0.5} {
		const rows = 200_000
		random := rand.New(rand.NewPCG(3, 4))
		exact, joined := residuals{scaled: distribution{limit: rows}}, residuals{scaled: distribution{limit: rows}}
		parts := [2]residuals{{scaled: distribution{limit: 10}}, {scaled: distribution{limit: rows}}}
		for i := range rows {
			estimate := sigma * (0.3 + random.NormFloat64()*(1+9*float64(i%20/19)))
			var one residual
			one.set(estimate, 0)
			weight := 0.5 + float64(i%3)
			exact.add(&one, 0, weight)
			parts[i%2].add(&one, 0, weight)
		}
		joined.merge(&parts[1])
		joined.merge(&parts[0])
		got, want := joined.scores(), exact.scores()
		near(t, "bias", got.Bias, want.Bias, sigma*5e-4)
		near(t, "nmad", got.NMAD, want.NMAD, sigma*5e-4)
		near(t, "sigma68", got.Sigma68, want.Sigma68, sigma*5e-4)
		near(t, "3σ outliers", got.Outliers3Sigma, want.Outliers3Sigma, 1e-4)
	}
}

const width = 0.03

// gaussianBatch has p(z) that are right by construction: Gaussians of one width,
// around estimates that differ from the truth by that width.
func gaussianBatch(t *testing.T, rows int, column string) arrow.RecordBatch {
	t.Helper()
	key, points := schema.MetaZGrid, floats.Span(make([]float64, 301), 0, 1.5)
	if column == schema.ColumnZQuantiles {
		key, points = schema.MetaQuantileLevels, floats.Span(make([]float64, 21), 0.01, 0.99)
	}
	encoded, err := json.Marshal(points)
	if err != nil {
		t.Fatal(err)
	}
	var fields []arrow.Field
	for _, name := range []string{"z_spec", "z_phot", "z_lo68", "z_hi68", "mag_i"} {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float32})
	}
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	b := array.NewRecordBuilder(mem, arrow.NewSchema(append(fields, schema.OutputField(column)), new(arrow.MetadataFrom(map[string]string{key: string(encoded)}))))
	defer b.Release()
	random := rand.New(rand.NewPCG(5, 6))
	for range rows {
		p := distuv.Normal{Mu: 0.3 + 0.9*random.Float64(), Sigma: width}
		for i, x := range []float64{p.Mu + width*random.NormFloat64(), p.Mu, p.Mu - width, p.Mu + width, 20 + 4*random.Float64()} {
			b.Field(i).(*array.Float32Builder).Append(float32(x))
		}
		list, value := b.Field(len(fields)).(*array.ListBuilder), p.Prob
		if list.Append(true); column == schema.ColumnZQuantiles {
			value = p.Quantile
		}
		for _, x := range points {
			list.ValueBuilder().(*array.Float32Builder).Append(float32(value(x)))
		}
	}
	batch := b.NewRecordBatch()
	t.Cleanup(batch.Release)
	return batch
}

func TestCalibratedGaussians(t *testing.T) {
	for _, column := range []string{schema.ColumnZPDF, schema.ColumnZQuantiles} {
		t.Run(column, func(t *testing.T) {
			const rows = 10_000
			e := NewEvaluator(Options{})
			if err := e.Add(gaussianBatch(t, rows, column)); err != nil {
				t.Fatal(err)
			}
			s := e.Summary()
			near(t, "rms", s.ZPhot.RMS, width, 0.001)
			near(t, "coverage", *s.ZPhot.Coverage68, 0.6827, 0.015)
			near(t, "PIT KS", *s.ZPhot.PITKS, 0, 1.63/math.Sqrt(rows))
			near(t, "CDE loss", *s.ZPhot.CDELoss, -1/(2*width*math.SqrtPi), 0.25)
			near(t, "stacked mass", floats.Sum(s.Figures.Stacked), rows, 1e-3)
			near(t, "stacked mass below 0.6", floats.Sum(s.Figures.Stacked[:6*StackBinsPerUnit/10])/rows, 1.0/3, 0.015)
			for _, bins := range [][]Bin{s.ByRedshift, s.ByEstimate, s.ByMagnitude} {
				total := int64(0)
				for _, bin := range bins {
					total += bin.Rows
				}
				if total != rows || len(bins) < 4 || len(bins) > maxBins {
					t.Errorf("%d bins hold %d rows", len(bins), total)
				}
			}
			if first := s.ByMagnitude[0]; first.Low != 20 || first.High != 20.5 {
				t.Errorf("the first magnitude bin is %v to %v", first.Low, first.High)
			}
		})
	}
}

func TestMemoryStopsGrowing(t *testing.T) {
	if testing.Short() {
		t.Skip("scores two million rows")
	}
	batch, e := gaussianBatch(t, 20_000, schema.ColumnZQuantiles), NewEvaluator(Options{})
	heapAfter := func(rows int64) float64 {
		for e.all.rows <= rows {
			if err := e.Add(batch); err != nil {
				t.Fatal(err)
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heapAfter(ExactRows)
	if growth := heapAfter(2*ExactRows) - before; growth > 1e6 {
		t.Errorf("the second million rows took %.0f more bytes", growth)
	}
	near(t, "rms", e.Summary().ZPhot.RMS, width, 0.001)
}

// summarise scores rows given as JSON, with the listed output columns.
func summarise(t *testing.T, options Options, columns, rows string) (*Summary, error) {
	t.Helper()
	var fields []arrow.Field
	for name := range strings.FieldsSeq(columns) {
		field := arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true}
		switch name {
		case "sed_true", "sed_type", "class":
			field.Type = arrow.BinaryTypes.String
		case "photoz_flags", "z_quantiles":
			field = schema.OutputField(name)
		}
		fields = append(fields, field)
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	if err != nil {
		t.Fatal(err)
	}
	defer batch.Release()
	e := NewEvaluator(options)
	err = e.Add(batch)
	return e.Summary(), err
}

func TestFlagsTypesAndSentinels(t *testing.T) {
	s, err := summarise(t, Options{}, "redshift z_phot photoz_flags sed_true sed_type z_quantiles", `[
		{"redshift": 1,     "z_phot": 1,    "photoz_flags": 0, "sed_true": "Im", "sed_type": "Im"},
		{"redshift": 1,     "z_phot": 2,    "photoz_flags": 3, "sed_true": "Im", "sed_type": "E"},
		{"redshift": -0.01, "z_phot": 0,    "photoz_flags": 1, "sed_true": "E",  "sed_type": "E"},
		{"redshift": 1,     "z_phot": null, "photoz_flags": 1, "sed_true": "E"},
		{"redshift": -99,   "z_phot": 1,    "photoz_flags": 1, "sed_type": "E"}]`)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%d %d %d %.3v %.3v %v", s.Rows, s.RowsAnswered, s.RowsScored, s.Flags, *s.Confusion, s.Rubin.Pass)
	want := fmt.Sprintf("5 4 4 %.3v {[E Im] [[001 000] [001 001]] [] 0.667} false", []FlagCount{
		{schema.FlagBandMissing.String(), 4, 0.8, 2.0 / 3}, {NoFlag, 1, 0.2, 0}, {schema.FlagNotDetected.String(), 1, 0.2, 1},
	})
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for _, want := range []string{"1 of 5 rows are not scored", "photoz.quantile_levels"} {
		if !strings.Contains(strings.Join(s.Notes, "\n"), want) {
			t.Errorf("the notes %q lack %q", s.Notes, want)
		}
	}
}

func TestFreeTextAsTypesIsBounded(t *testing.T) {
	var rows []string
	for i := range 500 {
		rows = append(rows, fmt.Sprintf(`{"z_phot": 1, "sed_type": "E", "sed_true": "%d%s"}`, i, strings.Repeat("é", 200)))
	}
	s, err := summarise(t, Options{}, "z_phot sed_true sed_type", "["+strings.Join(rows, ",")+"]")
	if err != nil {
		t.Fatal(err)
	}
	if labels := s.Confusion.Labels; len(labels) != maxLabels+1 || labels[maxLabels] != otherLabel || len([]rune(labels[1])) != maxLabelRunes+1 {
		t.Errorf("got the labels %q", labels)
	}
}

func TestUnusableColumns(t *testing.T) {
	for _, c := range []struct {
		options       Options
		columns, want string
	}{
		{Options{}, "z_spec mag_r", "no z_phot column"},
		{Options{Truth: "z_spek"}, "z_spec z_phot", "ZColumn"},
		{Options{Magnitude: "mag_rr"}, "z_phot mag_r", `did you mean "mag_r"?`},
		{Options{Weight: "wieght"}, "z_phot weight", `--weight-column: there is no column "wieght"`},
		{Options{Class: "kind"}, "z_phot", "--class-column"},
		{Options{}, "z_phot redshift zspec", "2 columns could be the redshift"},
	} {
		if _, err := summarise(t, c.options, c.columns, "[{}]"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.columns, err, c.want)
		}
	}
}

func TestNamedColumnsAreFoundInAnyLetterCase(t *testing.T) {
	s, err := summarise(t, Options{Truth: "TRUTH", Magnitude: "KMAG"}, "z_phot truth Kmag", `[{"z_phot": 0.5, "truth": 0.5, "Kmag": 20}]`)
	if err != nil || s.TruthColumn != "truth" || s.MagnitudeColumn != "Kmag" {
		t.Errorf("got %+v, %v", s, err)
	}
}
