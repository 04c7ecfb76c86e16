package schema

import (
	"math"
	"slices"
	"testing"
)

func translation(tb testing.TB, text string) Translation {
	tb.Helper()
	t, err := ParseTranslation(text)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

const threeBands = "f_B F78\ne_B E78\nf_V F79\ne_V E79 2\nf_Ks F255\ne_Ks E255 -0.1\n"

func TestTranslationNamesItsBands(t *testing.T) {
	want := []NumberedBand{{"B", 78}, {"V", 79}, {"Ks", 255}}
	for name, text := range map[string]string{
		"plain":        threeBands,
		"comments":     "# bands\r\n\r\n" + threeBands + "#f_NB F261\r\n#e_NB E261\nra_x ra # position",
		"switched off": threeBands + "f_all F33\ne_all E33  1000000.0",
		"repeated":     threeBands + threeBands,
		"csv":          "column,trans,error\nflux_B,F78,1.0\nerr_B,E78,1.0\nV_FLUX,F79,\nV_ERR,E79,\nKs,F255a\ndKs,E255a",
	} {
		if got, err := translation(t, text).Bands(nil); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	got, err := translation(t, threeBands+"F125 other").Bands(schemaOf(t, "id,F_V,E_V,F18,E18,F19,F125,E125,F444W,E444W"))
	if err != nil || !slices.Equal(got, []NumberedBand{{"V", 79}, {"F18", 18}}) {
		t.Errorf("in a catalogue: %v, %v", got, err)
	}
	for text, part := range map[string]string{"": "no column", "f_B": "line 1", "f_B F78\ne_B E78 x": "line 2", "f_B F78\nf_B F79": "lines 1 and 2"} {
		_, err := ParseTranslation(text)
		wantError(t, err, part)
	}
	_, err = translation(t, "f_B F78").Bands(nil)
	wantError(t, err, "E78")
}

func TestEAZYCatalogue(t *testing.T) {
	o := Options{Translation: translation(t, threeBands+"zs z_spec"), FluxZeroPoint: new(31.4)}
	batch := newBatch(t, nil,
		floats("f_B", 100, -99, -95, 100), floats("e_B", 10, 99, 60, 0),
		floats("f_V", 200, 200, 200, 200), floats("e_V", 10, 10, 10, -99),
		floats("f_Ks", 400, 400, 400, 400), floats("e_Ks", 30, 30, 30, 30), floats("zs", 1.5, -1, -99, 0.2))
	l, err := NewLayout(batch.Schema(), "", nil, o)
	if err != nil {
		t.Fatal(err)
	}
	// The model needs the translation no more, and a flux of 1 is 1 nJy.
	rows, inf := normalise(t, batch, l, Options{FluxZeroPoint: o.FluxZeroPoint}), math.Inf(1)
	ks := math.Hypot(0.03, 0.4*0.0921034)
	for i, want := range [][6]float64{{0.1, 0.01, 0.2, 0.02, 0.4, ks}, {0, inf, 0.2, 0.02, 0.4, ks}, {-0.095, 0.06, 0.2, 0.02, 0.4, ks}, {0, inf, 0, inf, 0.4, ks}} {
		for b := range 3 {
			if !near(rows[i].flux[b], want[2*b]) || !near(rows[i].err[b], want[2*b+1]) || rows[i].flags&^FlagBandMissing != 0 {
				t.Errorf("row %d, band %d: %+v, want %v", i, b, rows[i], want)
			}
		}
	}
	labels, err := ReadLabels(batch, l, Options{})
	if err != nil || labels.Z[0] != 1.5 || !math.IsNaN(labels.Z[1]+labels.Z[2]) {
		t.Errorf("redshifts %v, %v", labels.Z, err)
	}
	_, err = Resolve(batch.Schema(), l, Options{})
	wantError(t, err, "FluxZeroPoint", "31.4")

	for names, o := range map[string]Options{
		"F255,E255,F78,E78,F79,E79":     {Unit: UnitNanojanskys},
		"b,db,v,dv,k,dk":                {Unit: UnitNanojanskys, Translation: translation(t, "b F78\ndb E78\nv F79\ndv E79\nk F255\ndk E255")},
		"mag_B,mag_V,mag_Ks":            {},
		"f_B,e_B,f_V,e_V":               {Unit: UnitNanojanskys, MissingBands: []string{"Ks"}},
		"f_B,e_B,f_V,e_V,ks_new,ks_err": {Unit: UnitNanojanskys, BandColumns: map[string]BandColumn{"Ks": {"ks_new", "ks_err"}}},
	} {
		if r, err := Resolve(schemaOf(t, names), l, o); err != nil || len(r.Columns()) != schemaOf(t, names).NumFields() {
			t.Errorf("%s: %v", names, err)
		}
	}
	_, err = Resolve(schemaOf(t, "f_B,e_B,f_V,e_V"), l, Options{Unit: UnitNanojanskys})
	wantError(t, err, "F255 and E255", "MissingBands")
	_, err = Resolve(schemaOf(t, "f_B,e_B,F78,f_V,e_V,f_Ks,e_Ks"), l, Options{Unit: UnitNanojanskys})
	wantError(t, err, "both stand for F78")
}

func TestEAZYsCustomaryNames(t *testing.T) {
	s := schemaOf(t, "f_B,e_B,f_V,e_V,f_Ks,e_Ks")
	_, err := NewLayout(s, "", nil, Options{})
	wantError(t, err, "f_{band}", "Translation")
	r, err := Resolve(s, Layout{Bands: []string{"B", "V", "Ks"}}, Options{Columns: "f_{band}", Unit: UnitMicrojanskys})
	if err != nil || len(r.Columns()) != 6 {
		t.Errorf("e_B is not read as the error of f_B: %v", err)
	}
}

func TestTotalFluxScalesEveryBand(t *testing.T) {
	batch := newBatch(t, nil, floats("F1", 2, 2), floats("E1", 0.5, 0.5), floats("F2", 4, 4), floats("E2", 1, 1), floats("TOT2", 6, -99))
	o := Options{FluxZeroPoint: new(25.0)}
	l, err := NewLayout(batch.Schema(), "", nil, o)
	if err != nil {
		t.Fatal(err)
	}
	rows, one := normalise(t, batch, l, o), microjanskys(25)
	if !near(rows[0].flux[0], 3*one) || !near(rows[0].err[0], 0.75*one) || !near(rows[0].flux[1], 6*one) || rows[0].flags != 0 {
		t.Errorf("scaled by 1.5: %+v", rows[0])
	}
	if !near(rows[1].flux[0], 2*one) || rows[1].flags != FlagInvalidValue {
		t.Errorf("with no total: %+v", rows[1])
	}
}

func FuzzTranslation(f *testing.F) {
	f.Add(threeBands + "k TOT255\nF78 F1a\nx E1a 1e6")
	s := schemaOf(f, "f_B,e_B,f_V,e_V,F78,E78,k,x")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ParseTranslation(text)
		if err != nil {
			return
		}
		bands, _ := parsed.Bands(nil)
		for i, band := range bands {
			if band.Name == "" || slices.ContainsFunc(bands[:i], func(b NumberedBand) bool { return b.Name == band.Name }) {
				t.Errorf("the bands are %v", bands)
			}
		}
		_, _ = NewLayout(s, "", nil, Options{Translation: parsed, Unit: UnitJanskys})
	})
}
