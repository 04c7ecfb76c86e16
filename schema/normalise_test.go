package schema

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

const masked = FlagBandMissing | FlagInvalidValue

type valueCase struct {
	value, valueErr float64
	flux, err       float64
	flags           Flags
}

func checkValues(t *testing.T, valueName, errName string, o Options, cases []valueCase) {
	t.Helper()
	l := Layout{Bands: []string{"r"}, Depth: []float32{0.25}}
	for _, c := range cases {
		got := normalise(t, newBatch(t, nil, floats(valueName, c.value), floats(errName, c.valueErr)), l, o)[0]
		if !near(got.flux[0], c.flux) || !near(got.err[0], c.err) || got.flags != c.flags {
			t.Errorf("%g ± %g gave %g ± %g [%s], want %g ± %g [%s]", c.value, c.valueErr, got.flux[0], got.err[0], got.flags, c.flux, c.err, c.flags)
		}
	}
}

func TestMagnitudes(t *testing.T) {
	measured := func(m, e float64) valueCase {
		return valueCase{m, e, microjanskys(m), microjanskys(m) * e / 1.0857362, 0}
	}
	cases := []valueCase{
		measured(20, 0.1), measured(27, 5), measured(31.767, 86), measured(20, 200), measured(34.11, 333),
		{99, 26.6, 0, microjanskys(26.6), FlagNotDetected},
		{20, inf, 0, inf, FlagBandMissing},
		{35.7, 0.0007, 0, inf, masked},
	}
	for _, e := range []float64{0, -1, nan, -9999} {
		cases = append(cases, valueCase{20, e, microjanskys(20), 0, FlagErrorsAssumed})
	}
	for _, e := range []float64{99, 99.99, 0, 0.3, nan, -99, inf} {
		cases = append(cases, valueCase{99, e, 0, 0.25, FlagNotDetected | FlagErrorsAssumed},
			valueCase{99.99, e, 0, 0.25, FlagNotDetected | FlagErrorsAssumed},
			valueCase{98.83, e, 0, 0.25, FlagNotDetected | FlagErrorsAssumed}, // dereddened
			valueCase{inf, e, 0, 0.25, FlagNotDetected | FlagErrorsAssumed})
	}
	for _, m := range []float64{nan, -99, -99.9, -9999, -9999.13} {
		cases = append(cases, valueCase{m, 0.1, 0, inf, FlagBandMissing}, valueCase{m, m, 0, inf, FlagBandMissing})
	}
	for _, m := range []float64{-inf, 0, -5, 3, 60, 9999, 1e300} {
		cases = append(cases, valueCase{m, 0.1, 0, inf, masked})
	}
	checkValues(t, "mag_r", "mag_err_r", Options{}, cases)
}

func TestFluxes(t *testing.T) {
	checkValues(t, "flux_r", "flux_err_r", Options{Unit: "nJy"}, []valueCase{
		{500, 80, 0.5, 0.08, 0},
		{-99, 80, -0.099, 0.08, 0},
		{-376, 80, -0.376, 0.08, 0},
		{0, 80, 0, 0.08, FlagNotDetected},
		{500, 0, 0.5, 0, FlagErrorsAssumed},
		{-99, -99, 0, inf, FlagBandMissing},
		{-9999, 80, 0, inf, FlagBandMissing},
		{0, 0, 0, inf, FlagBandMissing},
		{nan, 80, 0, inf, FlagBandMissing},
		{-5000, 80, 0, inf, masked},
		{inf, 80, 0, inf, masked},
	})
	checkValues(t, "flux_r", "flux_ivar_r", Options{Unit: "nanomaggies"}, []valueCase{
		{2, 4, 2 * 3.630781, 0.5 * 3.630781, 0},
		{2, 0, 0, inf, FlagBandMissing},
		{0, 0, 0, inf, FlagBandMissing},
		{2, -1, 2 * 3.630781, 0, FlagErrorsAssumed},
	})
	checkValues(t, "flux_r", "flux_ivar_r", Options{Unit: "cgs"}, []valueCase{
		{3e-30, 1e62, 0.3, 0.01, 0},
		{-99, -99, 0, inf, FlagBandMissing},
	})
}

// The expected values are SDSS's own table of softening parameters.
func TestAsinh(t *testing.T) {
	zeroFlux := []float64{24.63, 25.11, 24.80, 24.36, 22.83}
	tenB := []float64{22.12, 22.60, 22.29, 21.85, 20.32}
	b := []float64{1.4e-10, 0.9e-10, 1.2e-10, 1.8e-10, 7.4e-10}
	toAB := []float64{-0.04, 0, 0, 0, 0.02}
	for i, band := range sdss.BandNames() {
		l := Layout{Survey: "sdss", Bands: []string{band}}
		rows := normalise(t, newBatch(t, nil, floats("mag_"+band, zeroFlux[i], tenB[i], 16, 27), floats("mag_err_"+band, 1, 0.1, 0.01, 5)), l, Options{})
		soft := b[i] * microjanskys(toAB[i])
		if f, e := float64(rows[0].flux[0]), float64(rows[0].err[0]); math.Abs(f) > 0.01*soft || math.Abs(e/(2*soft/1.0857)-1) > 1e-3 {
			t.Errorf("%s at zero flux: %g ± %g, with b = %g", band, f, e, soft)
		}
		if f := float64(rows[1].flux[0]); math.Abs(f/(10*soft)-1) > 0.005 {
			t.Errorf("%s at 10b: %g, want %g", band, f, 10*soft)
		}
		if !near(rows[2].flux[0], microjanskys(16+toAB[i])) {
			t.Errorf("%s = 16: %g", band, rows[2].flux[0])
		}
		if rows[3].flux[0] >= 0 || rows[3].flags != 0 {
			t.Errorf("%s = 27 ± 5 is a real negative flux, got %v", band, rows[3])
		}
	}
}

func TestVega(t *testing.T) {
	l := Layout{Survey: "ubvrih", Bands: []string{"H"}}
	columns := []column{floats("mag_H", 20, 99), floats("mag_err_H", 0.1, 22)}
	for name, rows := range map[string][]row{
		"flag":               normalise(t, newBatch(t, nil, columns...), l, Options{MagSystem: "Vega"}),
		"metadata":           normalise(t, newBatch(t, map[string]string{MetaMagSystem: "VEGA"}, columns...), l, Options{}),
		"flag over metadata": normalise(t, newBatch(t, map[string]string{MetaMagSystem: "AB"}, columns...), l, Options{MagSystem: "vega"}),
		"no preset":          normalise(t, newBatch(t, nil, columns...), Layout{Bands: l.Bands}, Options{MagSystem: "vega"}),
	} {
		if !near(rows[0].flux[0], microjanskys(21.39)) || !near(rows[1].err[0], microjanskys(23.39)) {
			t.Errorf("%s: %v", name, rows)
		}
	}
}

func TestExtinction(t *testing.T) {
	want := microjanskys(20 - 0.2273)
	lsstR := Layout{Survey: "lsst", Bands: []string{"r"}}
	sdssR := Layout{Survey: "sdss", Bands: []string{"r"}}
	njy := microjanskys(20) * 1000
	for name, c := range map[string]struct {
		layout  Layout
		options Options
		columns []column
		flux    float64
		flags   Flags
	}{
		"native with EBV":    {lsstR, Options{EBV: "E"}, []column{floats("mag_r", 20), floats("E", 0.1)}, want, 0},
		"native ignores ebv": {lsstR, Options{}, []column{floats("mag_r", 20), floats("ebv", 0.1)}, microjanskys(20), 0},
		"Rubin":              {lsstR, Options{}, []column{floats("r_gaap1p0Flux", njy), floats("ebv", 0.1)}, want, 0},
		"Rubin with EBV":     {lsstR, Options{EBV: "ebv"}, []column{floats("r_gaap1p0Flux", njy), floats("ebv", 0.1)}, want, 0},
		"Rubin, corrected":   {lsstR, Options{Dereddened: true}, []column{floats("r_gaap1p0Flux", njy), floats("ebv", 0.1)}, microjanskys(20), 0},
		"Rubin without ebv":  {lsstR, Options{}, []column{floats("r_gaap1p0Flux", njy)}, microjanskys(20), FlagNotDereddened},
		"sentinel ebv":       {lsstR, Options{EBV: "E"}, []column{floats("mag_r", 20), floats("E", -99)}, microjanskys(20), FlagNotDereddened},
		"SkyServer raw":      {sdssR, Options{MagSystem: "ab"}, []column{floats("modelMag_r", 20), floats("extinction_r", 0.2273)}, want, 0},
		"SkyServer dered":    {sdssR, Options{MagSystem: "ab"}, []column{floats("r", 20), floats("dered_r", 19.7727), floats("extinction_r", 0.2273)}, want, 0},
		"own coefficient":    {oneBand, Options{EBV: "E", EBVCoefficients: map[string]float64{"r": 2.273}}, []column{floats("mag_r", 20), floats("E", 0.1)}, want, 0},
		"Legacy": {Layout{Survey: "decam", Bands: []string{"r"}}, Options{},
			[]column{floats("FLUX_R", 10), floats("FLUX_IVAR_R", nan), floats("MW_TRANSMISSION_R", math.Pow(10, -0.4*0.2273))}, want, 0},
	} {
		got := normalise(t, newBatch(t, nil, c.columns...), c.layout, c.options)[0]
		if !near(got.flux[0], c.flux) || got.flags != c.flags|FlagErrorsAssumed {
			t.Errorf("%s: %v, want %g [%s]", name, got, c.flux, c.flags)
		}
	}
	got := normalise(t, newBatch(t, nil, floats("mag_r", 99), floats("mag_err_r", 25), floats("E", 0.1)), lsstR, Options{EBV: "E"})[0]
	if got.flux[0] != 0 || !near(got.err[0], microjanskys(25-0.2273)) {
		t.Errorf("a limit is corrected too: %v", got)
	}
}

func TestHoles(t *testing.T) {
	for _, c := range []struct {
		mags   [5]float64
		masked int
	}{
		{[5]float64{13.55, 14.61, 15.47, 28.18, 14.46}, 3},
		{[5]float64{19.28, 17.59, 17.73, 24.357, 18.05}, 3},
		{[5]float64{17.9, 16.8, 16.2, 15.86, 22.97}, 4},
		{[5]float64{27.06, 17.02, 15.79, 15.33, 14.97}, -1}, // a dropout
		{[5]float64{22.5, 25.11, 21.5, 21, 20.6}, -1},       // within the noise
	} {
		var columns []column
		for b, band := range sdss.BandNames() {
			columns = append(columns, floats("mag_"+band, c.mags[b]))
		}
		got := normalise(t, newBatch(t, nil, columns...), sdss.Layout(), Options{})[0]
		if slices.Index(got.err, noWeight) != c.masked || (got.flags&FlagInvalidValue != 0) != (c.masked >= 0) {
			t.Errorf("%v: got %v, want band %d masked", c.mags, got, c.masked)
		}
	}
}

func TestArrowTypes(t *testing.T) {
	const numbers = `[1, 20, null, 99]`
	p := arrow.PrimitiveTypes
	columns := []column{
		typed("mag_r", arrow.BinaryTypes.String, `["1", " 2e1 ", "", "99.0"]`),
		typed("mag_r", arrow.BinaryTypes.LargeString, `["1", "20", null, "99"]`),
		typed("mag_r", arrow.BinaryTypes.StringView, `["1", "20", "NaN", "99"]`),
		typed("mag_r", arrow.ListOf(p.Float32), `[[1], [20], null, [99]]`),
		typed("mag_r", arrow.LargeListOf(p.Float64), `[[1], [20], [], [99]]`),
		typed("mag_r", arrow.FixedSizeListOf(1, p.Int16), `[[1], [20], [null], [99]]`),
	}
	for _, dataType := range []arrow.DataType{
		p.Float32, p.Float64, arrow.FixedWidthTypes.Float16, p.Int8, p.Int16, p.Int32, p.Int64, p.Uint8, p.Uint16, p.Uint32, p.Uint64,
		&arrow.Decimal32Type{Precision: 6, Scale: 3}, &arrow.Decimal64Type{Precision: 12, Scale: 3},
		&arrow.Decimal128Type{Precision: 20, Scale: 5}, &arrow.Decimal256Type{Precision: 50, Scale: 5},
		&arrow.DictionaryType{IndexType: p.Int8, ValueType: p.Float64},
	} {
		columns = append(columns, typed("mag_r", dataType, numbers))
	}
	want := normalise(t, newBatch(t, nil, floats("mag_r", 20, nan, 99)), oneBand, Options{})
	for _, c := range columns {
		var o Options
		if _, ok := c.dataType.(arrow.ListLikeType); ok {
			o.Columns = "mag_r"
		}
		slice := newBatch(t, nil, c).NewSlice(1, 4)
		if got := normalise(t, slice, oneBand, o); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", c.dataType, got, want)
		}
		slice.Release()
	}
	for flags, c := range map[Flags]column{
		FlagBandMissing: typed("mag_r", arrow.Null, `[null]`),
		masked:          typed("mag_r", arrow.BinaryTypes.String, `["n/a"]`),
	} {
		if got := normalise(t, newBatch(t, nil, c), oneBand, Options{})[0]; got.flags != flags {
			t.Errorf("%s: flags %s, want %s", c.json, got.flags, flags)
		}
	}
}

func TestSubnormalFloat16(t *testing.T) {
	b := array.NewFloat16Builder(memory.DefaultAllocator)
	b.AppendValues([]float16.Num{float16.FromBits(0x0200), float16.FromBits(0x8200)}, nil)
	a := b.NewArray()
	defer a.Release()
	if convert(a, 0) != 0x1p-15 || convert(a, 1) != -0x1p-15 {
		t.Errorf("got %g and %g, want ±2⁻¹⁵", convert(a, 0), convert(a, 1))
	}
}

func TestVectorOfAnotherLength(t *testing.T) {
	l := Layout{Bands: []string{"g", "r"}}
	batch := newBatch(t, nil, typed("m", arrow.ListOf(arrow.PrimitiveTypes.Float32), `[[21, 20], [22, 21, 20]]`))
	rows := normalise(t, batch, l, Options{Columns: "m"})
	if !near(rows[0].flux[1], microjanskys(20)) || rows[1].flags != masked {
		t.Errorf("got %v", rows)
	}
}

func TestExtrasAndMissingBand(t *testing.T) {
	l := Layout{Bands: []string{"g", "r"}, Extras: []string{"radius", "point"}}
	batch := newBatch(t, nil, floats("mag_r", 20, 20, 20), floats("mag_err_r", 0.1, 0.1, 0.1),
		floats("Radius", -1.5, -9999, inf), typed("point", arrow.FixedWidthTypes.Boolean, `[true, false, true]`))
	for i, got := range normalise(t, batch, l, Options{MissingBands: []string{"g"}}) {
		want := []string{"[-1.5 1] band_missing", "[NaN 0] band_missing|invalid_value", "[NaN 1] band_missing|invalid_value"}[i]
		if fmt.Sprint(got.extras, " ", got.flags) != want || got.err[0] != noWeight {
			t.Errorf("row %d: %v, want %s", i, got, want)
		}
	}
}

// hostileColumns mixes ordinary values with sentinels and arbitrary bit patterns.
func hostileColumns(random *rand.Rand, rows int, names string) []column {
	special := []float64{0, math.Copysign(0, -1), -1, 99, -99, -9999, 200, nan, inf, -inf, 1e-45, 1e-300, 3e38, 1e300, 35.7, 0.0007, 4.9, 5.1, 49}
	columns := named(names)
	for i := range columns {
		columns[i].values = make([]float64, rows)
		for row := range rows {
			columns[i].values[row] = []float64{
				special[random.IntN(len(special))], 10 + 20*random.Float64(), 2 * random.Float64(),
				float64(math.Float32frombits(random.Uint32())), math.Float64frombits(random.Uint64()),
			}[random.IntN(5)]
		}
	}
	return columns
}

func TestAnyRowIsBoundedAndIndependent(t *testing.T) {
	const rows = 3000
	random := rand.New(rand.NewPCG(1, 2))
	l := sdss.Layout()
	l.Depth = []float32{1, 0.4, 0.6, 1, 4}
	for _, o := range []Options{
		{}, {MagSystem: "ab", EBV: "x_u"}, {MagSystem: "vega", ExtinctionColumns: "x_{band}"},
		{Columns: "mag_{band}", Unit: "nJy", ExtinctionColumns: "transmission_{band}"},
		{Columns: "mag_{band}", Unit: "cgs"}, {Columns: "mag_{band}", Unit: "nanomaggies", IvarColumns: "x_{band}"},
	} {
		columns := hostileColumns(random, rows, each("mag_#,mag_err_#,x_#,transmission_#", "ugriz"))
		got := normalise(t, newBatch(t, nil, columns...), l, o)
		for _, one := range got {
			for b, e := range one.err {
				size := math.Abs(float64(one.flux[b]))
				masked := e == noWeight && size == 0 && one.flags&FlagBandMissing != 0
				assumed := e == 0 && size > 0 && size < 1e12 && one.flags&FlagErrorsAssumed != 0
				if !masked && !assumed && (!(e > 1e-8 && e < 1e14) || !(size < 1e12 && size <= 1e6*float64(e))) {
					t.Fatalf("%+v: band %d is out of bounds: %v", o, b, one)
				}
			}
		}
		order := random.Perm(rows)[:rows-37]
		for i, c := range columns {
			columns[i].values = nil
			for _, row := range order {
				columns[i].values = append(columns[i].values, c.values[row])
			}
		}
		random.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
		for i, one := range normalise(t, newBatch(t, nil, columns...), l, o) {
			if !reflect.DeepEqual(one, got[order[i]]) {
				t.Fatalf("%+v: after shuffling, %v became %v", o, got[order[i]], one)
			}
		}
	}
}

func TestLanesPastTheEndAndAllocation(t *testing.T) {
	batch := newBatch(t, nil, floats("mag_r", slices.Repeat([]float64{20}, 65)...),
		typed("ebv", arrow.PrimitiveTypes.Int8, "["+each("0", string(make([]byte, 65)))+"]"))
	l := Layout{Survey: "sdss", Bands: []string{"r"}}
	r, err := Resolve(batch.Schema(), l, Options{EBV: "ebv"})
	if err != nil {
		t.Fatal(err)
	}
	tile := NewTile(l)
	if n := testing.AllocsPerRun(10, func() { r.Normalise(batch, 0, tile); r.Normalise(batch, 64, tile) }); n != 0 {
		t.Errorf("%g allocations", n)
	}
	for lane := 1; lane < 64; lane++ {
		if tile.N != 1 || tile.Flux[0][lane] != 0 || tile.Err[0][lane] != noWeight || tile.Flags[lane] != 0 {
			t.Fatalf("N = %d; lane %d holds %g ± %g [%s]", tile.N, lane, tile.Flux[0][lane], tile.Err[0][lane], tile.Flags[lane])
		}
	}
}

func TestVectorsReadAsScalars(t *testing.T) {
	// The first tile is regular, the second has a null element, the third a null vector.
	var vectors, g, r []string
	for i := range 150 {
		g, r = append(g, fmt.Sprint(20+float64(i)/64)), append(r, fmt.Sprint(19+float64(i)/128))
		if i == 70 {
			r[i] = "null"
		}
		vectors = append(vectors, "["+g[i]+","+r[i]+"]")
	}
	vectors[140], g[140], r[140] = "null", "null", "null"
	json := func(cells []string) string { return "[" + strings.Join(cells, ",") + "]" }
	layout := Layout{Bands: []string{"g", "r"}}
	for _, kind := range []arrow.DataType{arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64} {
		want := normalise(t, newBatch(t, nil, typed("mag_g", kind, json(g)), typed("mag_r", kind, json(r))), layout, Options{})
		sliced := newBatch(t, nil, typed("m", arrow.ListOf(kind), json(vectors))).NewSlice(3, 150)
		if got := normalise(t, sliced, layout, Options{Columns: "m", Unit: "mag"}); !reflect.DeepEqual(got, want[3:]) {
			t.Errorf("%s: got %v, want %v", kind, got, want[3:])
		}
		sliced.Release()
	}
}
