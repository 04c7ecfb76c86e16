package schema

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestFindingColumns(t *testing.T) {
	twins := Layout{Bands: []string{"U", "u"}}
	for _, c := range []struct {
		layout  Layout
		options Options
		columns string
		want    string // the first band's value and error
	}{
		{sdss.Layout(), Options{}, each("mag_#,mag_err_#", "zirgu"), "mag_u mag_err_u"},
		{sdss.Layout(), Options{}, each(" MAG_# , MAG_ERR_#", "UGRIZ"), "MAG_U MAG_ERR_U"},
		{sdss.Layout(), Options{}, each("mag_#,mag_#_err", "ugriz"), "mag_u mag_u_err"},
		{sdss.Layout(), Options{}, each("mag_#,petroMag_#,modelMag_#", "ugriz"), "mag_u "},
		{sdss.Layout(), Options{}, each("#,err_#", "ugriz") + ",Z", "u err_u"},
		{sdss.Layout(), Options{}, each("#,dered_#,modelMag_#,modelMagErr_#", "ugriz"), "dered_u modelMagErr_u"},
		{sdss.Layout(), Options{}, each("modelMag_#,modelMagErr_#", "ugriz") + ",z,zErr", "modelMag_u modelMagErr_u"},
		{sdss.Layout(), Options{}, each("mag_#", "Uugriz") + ",mag_err_U", "mag_u "},
		{sdss.Layout(), Options{Columns: "petroMag_{band}"}, each("#,err_#,petroMag_#,petroMagErr_#", "ugriz"), "petroMag_u petroMagErr_u"},
		{sdss.Layout(), Options{Columns: "{band}mag"}, each("#mag,e_#mag", "ugriz"), "umag e_umag"},
		{sdss.Layout(), Options{ErrorColumns: "d{band}"}, each("mag_#,d#", "ugriz"), "mag_u du"},
		{sdss.Layout(), Options{BandColumns: map[string]BandColumn{"u": {"ustar", "du"}}}, each("mag_#", "griz") + ",ustar,du", "ustar du"},
		{sdss.Layout(), Options{BandColumns: map[string]BandColumn{"u": {"MAG_X", ""}}}, each("mag_#", "griz") + ",MAG_X,MAGERR_X", "MAG_X MAGERR_X"},
		{sdss.Layout(), Options{Unit: "nJy"}, each("mag_#,flux_#,flux_err_#", "ugriz"), "flux_u flux_err_u"},
		{lsst.Layout(), Options{}, each("mag_#_lsst,mag_err_#_lsst", "ugrizy"), "mag_u_lsst mag_err_u_lsst"},
		{lsst.Layout(), Options{}, each("#_cModelFlux,#_cModelFluxErr", "ugrizy"), "u_cModelFlux u_cModelFluxErr"},
		{decam.Layout(), Options{}, each("mag_#", "ugrizy"), "mag_u "},
		{ubvrih.Layout(), Options{MagSystem: "ab"}, each("mag_#", "ubvrih"), "mag_u "},
		{twins, Options{}, "mag_u,mag_err_u,MAG_U,MAG_ERR_U", "MAG_U MAG_ERR_U"},
	} {
		r, err := Resolve(schemaOf(t, c.columns), c.layout, c.options)
		if err != nil {
			t.Errorf("%s: %v", c.columns, err)
			continue
		}
		if got := r.bands[0].value.name + " " + r.bands[0].err.name; got != c.want {
			t.Errorf("%s: read %q, want %q", c.columns, got, c.want)
		}
		narrow, err := Resolve(schemaOf(t, strings.Join(r.Columns(), ",")), c.layout, c.options)
		if err != nil || !reflect.DeepEqual(narrow.Describe(), r.Describe()) {
			t.Errorf("%s: the columns %q alone are read otherwise (%v)", c.columns, r.Columns(), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	ugriz := each("mag_#", "ugriz")
	for _, c := range []struct {
		layout  Layout
		options Options
		columns string
		want    []string
	}{
		{sdss.Layout(), Options{}, each("mag_#", "griz"), []string{"no column mag_u:", "MissingBands<u>"}},
		{sdss.Layout(), Options{}, each("mag_#", "griz") + ",mga_u", []string{`did you mean "mga_u"`}},
		{sdss.Layout(), Options{}, each("mag_#", "Ugriz"), []string{"no column mag_u", `"mag_U"`}},
		{sdss.Layout(), Options{}, "ra,dec", []string{"Columns<", `["ra" "dec"]`}},
		{sdss.Layout(), Options{}, ugriz + ",mag_g ", []string{"could both be", "mag_g"}},
		{sdss.Layout(), Options{}, each("modelMag_#,petroMag_#", "ugriz"), []string{"Columns<modelMag_{band}> or Columns<petroMag_{band}>"}},
		{sdss.Layout(), Options{}, each("flux_#", "ugriz"), []string{"flux_u", "no unit", "Unit<"}},
		{sdss.Layout(), Options{Unit: "nJy"}, ugriz, []string{"named as a magnitude"}},
		{sdss.Layout(), Options{Unit: "nanomagies"}, ugriz, []string{`did you mean "nanomaggies"`}},
		{sdss.Layout(), Options{MagSystem: "vgea"}, ugriz, []string{`did you mean "vega"`}},
		{sdss.Layout(), Options{EBV: "ebv"}, each("dered_#", "ugriz") + ",ebv", []string{"corrected twice"}},
		{sdss.Layout(), Options{EBV: "ebv"}, ugriz + ",e_bv", []string{"EBV<", `did you mean "e_bv"`}},
		{sdss.Layout(), Options{EBV: "ebv", Dereddened: true}, ugriz + ",ebv", []string{"only one"}},
		{sdss.Layout(), Options{ErrorColumns: "d{band}"}, ugriz, []string{"ErrorColumns<", `"du"`}},
		{sdss.Layout(), Options{MissingBands: []string{"y"}}, ugriz, []string{"MissingBands<", `no band "y"`}},
		{sdss.Layout(), Options{Bands: []string{"g", "r"}}, ugriz, []string{"MissingBands<"}},
		{sdss.Layout(), Options{BandColumns: map[string]BandColumn{"u": {"mag_g", ""}}}, ugriz, []string{"both band u and band g"}},
		{sdss.Layout(), Options{BandColumns: map[string]BandColumn{"u": {"", ""}}}, ugriz, []string{"no column of values"}},
		{sdss.Layout(), Options{Columns: "mag_u"}, ugriz, []string{"{band}"}},
		{ubvrih.Layout(), Options{}, each("mag_#", "UBVRIH"), []string{"MagSystem<ab> or MagSystem<vega>"}},
		{ubvrih.Layout(), Options{MagSystem: "ab"}, each("mag_#", "uBVriH"), []string{"mag_U, mag_R, mag_I"}},
		{lsst.Layout(), Options{MagSystem: "sdss"}, each("mag_#", "ugrizy"), []string{"not one of SDSS's"}},
		{oneBand, Options{MissingBands: []string{"r"}}, "mag_r", []string{"no band to read"}},
		{oneBand, Options{MagSystem: "vega"}, "mag_r", []string{"VegaOffsets<r="}},
		{oneBand, Options{EBV: "ebv"}, "mag_r,ebv", []string{"EBVCoefficients<r="}},
		{Layout{Bands: []string{"U", "u"}}, Options{}, "mag_u", []string{"MissingBands<U>"}},
		{Layout{Bands: []string{"r"}, Extras: []string{"radius"}}, Options{}, "mag_r", []string{"extra input", "radius"}},
		{Layout{Survey: "sdds", Bands: []string{"r"}}, Options{}, "mag_r", []string{`did you mean "sdss"`}},
		{Layout{Bands: make([]string, MaxBands+1)}, Options{}, "mag_r", []string{"limit of 128"}},
	} {
		t.Run(c.want[0], func(t *testing.T) {
			_, err := Resolve(schemaOf(t, c.columns), c.layout, c.options)
			wantError(t, err, c.want...)
		})
	}
}

func TestColumnTypesAndUnits(t *testing.T) {
	resolve := func(l Layout, o Options, columns ...column) error {
		_, err := Resolve(newBatch(t, nil, columns...).Schema(), l, o)
		return err
	}
	six := arrow.FixedSizeListOf(6, arrow.PrimitiveTypes.Float32)
	wantError(t, resolve(oneBand, Options{}, typed("mag_r", arrow.FixedWidthTypes.Date32, `[1]`)), "mag_r", "date32")
	wantError(t, resolve(oneBand, Options{}, typed("mag_r", six, `[null]`)), "mag_r[0]")
	wantError(t, resolve(sdss.Layout(), Options{}, typed("MODELFLUX", six, `[null]`)), "6 elements", "BandColumns<")

	flux := func(name, unit string, value float64) column {
		return column{name: name, values: []float64{value}, unit: unit}
	}
	wantError(t, resolve(oneBand, Options{}, flux("flux_r", "count", 1)), `"count"`, "Unit<")
	for unit, value := range map[string]float64{"nJy": 2000, "µJy": 2, "mJy": 2e-3, "nanomaggy": 2 / 3.630781, "erg / (s cm2 Hz)": 2e-29} {
		if got := normalise(t, newBatch(t, nil, flux("flux_r", unit, value)), oneBand, Options{})[0]; !near(got.flux[0], 2) {
			t.Errorf("%g %s gave %g µJy", value, unit, got.flux[0])
		}
	}
}

func TestFindBands(t *testing.T) {
	for _, c := range []struct {
		options       Options
		columns, want string
	}{
		{Options{}, "id," + each("mag_#,mag_err_#", "KriJzVBu") + ",z_spec", "u B V r i z J K"},
		{Options{}, "mag_f814w,mag_f606w,mag_f606w_err,mag_u", "u f606w f814w"},
		{Options{}, each("FLUX_#,FLUX_IVAR_#", "ZGR"), "G R Z"},
		{Options{Columns: "a.MAG_AUTO_{band}"}, each("a.MAG_AUTO_#,a.MAGERR_AUTO_#", "BU") + ",MAG_AUTO_G", "U B"},
		{Options{BandColumns: map[string]BandColumn{"K": {"ks", ""}}}, "mag_g,ks", "g K"},
		{Options{Bands: []string{"r", "g"}}, "mag_g,mag_r,mag_i", "r g"},
	} {
		got, err := FindBands(schemaOf(t, c.columns), c.options)
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, %v; want %s", c.columns, got, err, c.want)
		}
	}
	_, err := FindBands(schemaOf(t, "u,g,r"), Options{})
	wantError(t, err, "Survey<", "Columns<")
	_, err = FindBands(schemaOf(t, each("a.MAG_AUTO_#,a.MAGERR_AUTO_#,MAG_AUTO_#", "URI")), Options{})
	wantError(t, err, "Columns<a.MAG_AUTO_{band}> or Columns<MAG_AUTO_{band}>")
	_, err = Resolve(schemaOf(t, each("#_$(it's)_mag", "ugriz")), sdss.Layout(), Options{})
	wantError(t, err, `Columns<{band}_$(it's)_mag>`)
}

// trainedOn returns the layout as a model file would give it back.
func trainedOn(t *testing.T, columns, survey string, o Options) Layout {
	t.Helper()
	l, err := NewLayout(schemaOf(t, columns), survey, nil, o)
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(l)
	if err != nil {
		t.Fatal(err)
	}
	var loaded Layout
	if err := json.Unmarshal(text, &loaded); err != nil {
		t.Fatal(err)
	}
	if _, err := Resolve(schemaOf(t, columns), loaded, o); err != nil {
		t.Fatalf("the flags of training no longer serve: %v", err)
	}
	return loaded
}

func TestWhatTrainingDeclared(t *testing.T) {
	for _, c := range []struct {
		name, columns, survey string
		options               Options
		later                 string // another file's columns, or "" for the same
		ask                   string // what is asked for, or "" if the file is read without flags
	}{
		{"native", "mag_g,mag_r", "", Options{}, "", ""},
		{"the default, declared", "mag_g,mag_r", "", Options{MagSystem: "AB", Unit: "mag"}, "", ""},
		{"names are kept", "m_g,m_r,dg,dr", "", Options{Columns: "m_{band}", ErrorColumns: "d{band}"}, "", ""},
		{"names, but no errors", "m_g,m_r,dg,dr", "", Options{Columns: "m_{band}", ErrorColumns: "d{band}"}, "m_g,m_r", ""},
		{"a choice is kept", each("modelMag_#,petroMag_#", "ugriz"), "sdss", Options{Columns: "petroMag_{band}"}, "", ""},
		{"native after fluxes", "flux_g,flux_r", "", Options{Unit: "nJy"}, "mag_g,mag_r", ""},
		{"a band left out", each("mag_#", "grizY"), "decam", Options{MissingBands: []string{"u"}}, "", ""},
		{"a band left out, no preset", "mag_g,mag_r,mag_i", "", Options{MissingBands: []string{"i"}}, "mag_g,mag_r", ""},
		{"chosen bands", each("mag_#", "grz"), "decam", Options{Bands: []string{"z", "g", "r"}}, "", ""},
		{"unit", "flux_g,flux_r", "", Options{Unit: "nJy"}, "", "Unit<nJy>"},
		{"unit under another name", "a_g,a_r", "", Options{Columns: "a_{band}", Unit: "nJy"}, "", "Unit<nJy>"},
		{"Vega", "mag_B,mag_V", "", Options{MagSystem: "vega"}, "", "MagSystem<vega>"},
		{"AB for SDSS", each("mag_#", "ugriz"), "sdss", Options{MagSystem: "ab"}, "", "MagSystem<ab>"},
		{"ebv", "mag_B,mag_V,E", "", Options{EBV: "E"}, "", "EBV<E>"},
		{"ebv, then corrected", "mag_B,mag_V,E", "", Options{EBV: "E"}, "mag_B,mag_V", ""},
		{"dereddened", each("modelMag_#,extinction_#", "ugriz"), "sdss", Options{Dereddened: true}, "", "ExtinctionColumns<extinction_{band}>"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := trainedOn(t, c.columns, c.survey, c.options)
			later := c.later
			if later == "" {
				later = c.columns
			}
			r, err := Resolve(schemaOf(t, later), l, Options{})
			if c.ask != "" {
				wantError(t, err, c.ask)
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if c.later == "" {
				first, _ := Resolve(schemaOf(t, later), l, c.options)
				if !reflect.DeepEqual(r.Describe(), first.Describe()) {
					t.Errorf("read as %+v, but trained as %+v", r.Describe(), first.Describe())
				}
			}
		})
	}
}

func TestCheck(t *testing.T) {
	spread := func(name string, low, ratio float64) column {
		c := column{name: name}
		for v := low; len(c.values) < 200; v *= ratio {
			c.values = append(c.values, v)
		}
		return c
	}
	constant := func(name string, v float64) column { return spread(name, v, 1) }
	lsstR := Layout{Survey: "lsst", Bands: []string{"r"}}
	for name, c := range map[string]struct {
		layout  Layout
		options Options
		columns []column
		want    string
	}{
		"magnitudes":           {oneBand, Options{}, []column{spread("mag_r", 17, 1.002)}, ""},
		"all sentinels":        {oneBand, Options{}, []column{constant("mag_r", 99)}, ""},
		"one junk row":         {oneBand, Options{}, []column{floats("mag_r", 500)}, ""},
		"no rows":              {oneBand, Options{}, []column{floats("mag_r")}, ""},
		"nJy":                  {lsstR, Options{Unit: "nJy"}, []column{spread("flux_r", 100, 1.03), constant("flux_err_r", 40)}, ""},
		"nJy as magnitudes":    {oneBand, Options{}, []column{spread("mag_r", 100, 1.03)}, "if they are fluxes"},
		"µJy as magnitudes":    {oneBand, Options{}, []column{spread("mag_r", 0.1, 1.03)}, "if they are fluxes"},
		"unchecked":            {oneBand, Options{SkipUnitCheck: true}, []column{spread("mag_r", 100, 1.03)}, ""},
		"magnitudes as fluxes": {oneBand, Options{Unit: "nanomaggies"}, []column{spread("flux_r", 17, 1.002)}, "Unit<mag>"},
		"nJy as µJy":           {lsstR, Options{Unit: "uJy"}, []column{spread("flux_r", 100, 1.02), constant("flux_err_r", 40)}, "Unit<"},
		"µJy as nJy":           {lsstR, Options{Unit: "nJy"}, []column{spread("flux_r", 0.1, 1.03), constant("flux_err_r", 0.04)}, "Unit<"},
		"z is the redshift":    {Layout{Survey: "sdss", Bands: []string{"i", "z"}}, Options{}, []column{constant("i", 18), constant("z", 0.1)}, "MissingBands<z>"},
		"decimal commas":       {oneBand, Options{}, []column{typed("mag_r", arrow.BinaryTypes.String, "["+each(`"19,5"`, "0123456789")+"]")}, "not numbers"},
	} {
		t.Run(name, func(t *testing.T) {
			batch := newBatch(t, nil, c.columns...)
			r, err := Resolve(batch.Schema(), c.layout, c.options)
			if err != nil {
				t.Fatal(err)
			}
			if err := r.Check(batch); c.want != "" {
				wantError(t, err, c.want)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestFindRedshift(t *testing.T) {
	for columns, want := range map[string]string{
		"z_spec,redshift,z":    "z_spec",
		"z, Z_SPEC":            " Z_SPEC",
		"u,g,r,i,z,redshift":   "redshift",
		"u,g,r,i,z,Z":          "Z",
		"U,G,R,I,Z,z":          "z",
		"modelMag_z,z,zErr":    "z",
		"MODELFLUX,Z":          "Z",
		"mag_r,zspec,z_phot":   "zspec",
		"u,g,r,i,z":            "",
		"mag_r,z_phot,z_templ": "",
	} {
		got, err := FindRedshift(schemaOf(t, columns), "")
		if got != want || (want == "") != errors.Is(err, ErrNoRedshift) {
			t.Errorf("%s: got %q, %v; want %q", columns, got, err, want)
		}
	}
	_, err := FindRedshift(schemaOf(t, "mag_r,z,redshift"), "")
	wantError(t, err, "ZColumn<redshift> or ZColumn<z>")
	_, err = FindRedshift(schemaOf(t, "mag_r,spectra.Z"), "spectra_Z")
	wantError(t, err, `did you mean "spectra.Z"`)

	l := trainedOn(t, "mag_r,spectra.Z", "", Options{ZColumn: "spectra.Z"})
	recorded := map[string]string{MetaRedshiftColumn: RedshiftColumn(schemaOf(t, "mag_r,spectra.Z"), l, Options{})}
	if got, err := FindRedshift(newBatch(t, recorded, named("mag_r,spectra.Z")...).Schema(), ""); got != "spectra.Z" {
		t.Errorf("the recorded column: got %q, %v", got, err)
	}
}

func TestReadLabels(t *testing.T) {
	text := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	batch := newBatch(t, nil, floats("redshift", 0.5, -0.003, -1, 9.99, nan), floats("weight", 2, 0, -1, inf, nan),
		typed("sed_true", arrow.BinaryTypes.String, `["E", "sbc ", "QSO", "", null]`), typed("CLASS", text, `["STAR", " star", "GALAXY", null, "STAR"]`))
	labels, err := ReadLabels(batch, oneBand, Options{})
	if err != nil {
		t.Fatal(err)
	}
	same := func(a, b float64) bool { return a == b || a != a && b != b }
	if !slices.EqualFunc(labels.Z, []float64{0.5, -0.003, nan, nan, 0}, same) || !slices.EqualFunc(labels.Weight, []float64{2, 0, nan, nan, nan}, same) ||
		!slices.Equal(labels.Type, []string{"E", "sbc", "QSO", "", ""}) || !slices.Equal(labels.Class, []Class{ClassStar, ClassStar, ClassGalaxy, ClassUnknown, ClassStar}) {
		t.Errorf("got %+v", labels)
	}
	if labels, err := ReadLabels(newBatch(t, nil, floats("z_spec", 1)), oneBand, Options{}); err != nil || labels.Weight != nil || labels.Type != nil || labels.Class != nil {
		t.Errorf("without optional columns: %+v, %v", labels, err)
	}
	_, err = ReadLabels(batch, Layout{Extras: []string{"redshift"}}, Options{})
	wantError(t, err, "cannot be an extra input")
}

func TestCounts(t *testing.T) {
	var part, total Counts
	part.AddRow(FlagPoorFit | FlagLikelyStar)
	part.AddRow(0)
	part.Bands = []BandDrift{{Band: "r", N: 2, Template: 0.5, Training: -1}}
	total.Add(part)
	total.Add(part)
	if total.Rows != 4 || total.Flagged(FlagLikelyStar) != 2 || total.Flagged(FlagDisagree) != 0 || total.Bands[0] != (BandDrift{"r", 4, 1, -2}) {
		t.Errorf("got %+v", total)
	}
	if names := FlagNames(); len(names) != 13 || names["likely_quasar"] != 4096 || names["likely_star"] != FlagLikelyStar || names["invalid_value"] != FlagInvalidValue {
		t.Errorf("got %v", names)
	}
}

// FuzzNames gives arbitrary text to everything that parses a name or a setting.
func FuzzNames(f *testing.F) {
	f.Add("mag_u,MAG_ERR_U,z", "mag_{band}", "u=mag_u[0]:z", "nJy")
	f.Add("İ_flux,K_flux,f_g,", "{band}_flux", "g=", "erg/s/cm2/Hz")
	f.Add("mag_r,mag_err_r,ebv", "", "", "")
	f.Fuzz(func(t *testing.T, names, pattern, mapping, unit string) {
		batch := newBatch(t, nil, named(names)...)
		o := Options{Columns: pattern, Unit: Unit(unit)}
		o.BandColumns, _ = ParseBandColumns([]string{mapping})
		_, _ = ReadLabels(batch, oneBand, Options{ZColumn: mapping})
		for _, survey := range []string{"", "sdss"} {
			l, err := NewLayout(batch.Schema(), survey, nil, o)
			if err != nil {
				continue
			}
			if rows := normalise(t, batch, l, o); len(rows) != 1 {
				t.Errorf("one row gave %d", len(rows))
			}
		}
	})
}
