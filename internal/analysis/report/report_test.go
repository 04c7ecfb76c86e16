package report

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/photoz/photoz/internal/analysis/score"
	"github.com/photoz/photoz/schema"
)

func TestTextAlignsAndQuotesControlCharacters(t *testing.T) {
	var out strings.Builder
	err := WriteText(&out, &score.Summary{
		Rows: 1_234_567, RowsAnswered: 999, MedianZ: 0.5, MedianError: score.Number(math.NaN()),
		Types: []score.LabelCount{{Name: "É", Rows: 1_234_000, Share: 0.9995406}, {Name: "\x1b[2J\n", Rows: 567, Share: 0.0004594}},
	})
	const want = `Rows: 1,234,567, of which 999 have a redshift
Median z_phot: 0.5000, median z_phot_err: –

Spectral types
  sed_type          rows   share
  É            1,234,000  100.0%
  "\x1b[2J\n"        567    0.0%
`
	if err != nil || out.String() != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &out, want)
	}
}

func TestRoundTicks(t *testing.T) {
	for want, axis := range map[string][2]float64{
		"0.0 0.5 1.0 1.5 2.0 2.5":    {0, 2.5},
		"-0.10 -0.05 0.00 0.05 0.10": {-0.12, 0.12},
		"18 20 22 24":                {17.2, 24.8},
	} {
		var labels []string
		for _, tick := range roundTicks(axis[0], axis[1]) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%v: got %s, want %s", axis, got, want)
		}
	}
}

// A damaged or foreign file can hold any number, and must still get its report.
func TestAnyNumbersCanBeShown(t *testing.T) {
	number := rapid.OneOf(rapid.Float32Range(0, 3), rapid.Float32(),
		rapid.SampledFrom([]float32{0, -1, -99, math.MaxFloat32, float32(math.Inf(1)), float32(math.NaN())}))
	metadata := arrow.MetadataFrom(map[string]string{schema.MetaZGrid: "[0, 1, 2]", schema.MetaQuantileLevels: "[0.1, 0.5, 0.9]"})
	var fields []arrow.Field
	for _, name := range []string{"z_spec", "z_phot", "z_ann", "mag_i", "photoz_flags", "weight"} {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float32})
	}
	for seed := range 60 {
		curve := schema.OutputField([]string{schema.ColumnZPDF, schema.ColumnZQuantiles}[seed%2])
		b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(append(fields, curve), &metadata))
		for row := range slices.Chunk(rapid.SliceOfN(number, 9*seed, 9*seed).Example(seed), 9) {
			for i := range fields {
				b.Field(i).(*array.Float32Builder).Append(row[i])
			}
			list := b.Field(len(fields)).(*array.ListBuilder)
			list.Append(true)
			list.ValueBuilder().(*array.Float32Builder).AppendValues(slices.Sorted(slices.Values(row[len(fields):])), nil)
		}
		e := score.NewEvaluator(score.Options{Unweighted: seed%4 < 2})
		if err := e.Add(b.NewRecordBatch()); err != nil {
			t.Fatal(err)
		}
		var page strings.Builder
		summary := e.Summary()
		if err := WriteHTML(&page, summary, "odd"); err != nil || strings.Contains(page.String(), ",NaN") || page.Len() > 300_000 {
			t.Errorf("seed %d: got %v, and a page of %d bytes that may have NaN", seed, err, page.Len())
		}
		if err := WriteText(io.Discard, summary); err != nil {
			t.Error(err)
		}
	}
}
