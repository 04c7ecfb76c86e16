package schema

import (
	"slices"
	"testing"
)

func TestNoSettingIsIgnored(t *testing.T) {
	l := Layout{Survey: "sdss", Bands: []string{"g", "r"}}
	both := map[string]BandColumn{"g": {"mag_g", "d_g"}, "r": {"mag_r", "d_r"}}
	for want, o := range map[string]Options{
		"ZColumn<>: there is no column":       {ZColumn: "zz"},
		"WeightColumn<>: there is no column":  {WeightColumn: "w"},
		"TypeColumn<>: there is no column":    {TypeColumn: "t"},
		"ClassColumn<>: there is no column":   {ClassColumn: "c"},
		"VegaOffsets<> would have no":         {VegaOffsets: map[string]float64{"g": 1}},
		`VegaOffsets<>: there is no band "K"`: {VegaOffsets: map[string]float64{"K": 1}},
		"EBVCoefficients<> would have no":     {EBVCoefficients: map[string]float64{"g": 1}},
		"names band g twice":                  {EBV: "d_g", EBVCoefficients: map[string]float64{"g": 1, "G": 2}},
		"MagSystem<vega> would have no":       {Columns: "d_{band}", Unit: UnitNanojanskys, MagSystem: SystemVega},
		"Columns<> would have no":             {Columns: "x_{band}", BandColumns: both},
		"names every error":                   {ErrorColumns: "x_{band}", BandColumns: both},
		"band g is in both":                   {MissingBands: []string{"g"}, BandColumns: both},
		"only chooses a new model's bands":    {Bands: []string{"u", "g"}},
	} {
		_, err := Resolve(schemaOf(t, each("mag_#,d_#", "gr")), l, o)
		wantError(t, err, want)
	}
	r, err := Resolve(schemaOf(t, "mag_g,mag_r,zz,ra"), l, Options{ZColumn: "zz"})
	if err != nil || !slices.Equal(r.Columns(), []string{"mag_g", "mag_r", "zz"}) {
		t.Errorf("a named label must outlast narrowing: %v", err)
	}
}

func TestBandsAreChosenAlikeWithAndWithoutAFile(t *testing.T) {
	o := Options{Bands: []string{"Z", "g", "r", "u"}, MissingBands: []string{"u"}}
	trained, err := NewLayout(schemaOf(t, each("mag_#", "griz")), "sdss", nil, o)
	bare, bareErr := LayoutOfBands("sdss", nil, o)
	if want := []string{"g", "r", "z"}; err != nil || bareErr != nil || !slices.Equal(trained.Bands, want) || !slices.Equal(bare.Bands, want) {
		t.Errorf("got %q, %v and %q, %v", trained.Bands, err, bare.Bands, bareErr)
	}
	_, err = LayoutOfBands("", []string{"g", "r"}, Options{EBV: "ebv"})
	wantError(t, err, "EBV<> says how to read a training file")
}

func TestAModelKeepsItsExtinctionCoefficients(t *testing.T) {
	l := trainedOn(t, each("mag_#", "ugrizy"), "lsst", Options{Bands: []string{"r"}})
	if !slices.Contains(l.Training.EBVCoefficients, "r=2.273") {
		t.Errorf("stored %q", l.Training.EBVCoefficients)
	}
	l.Training.EBVCoefficients = []string{"r=2.7"}
	got := normalise(t, newBatch(t, nil, floats("r_psfMag", 20), floats("ebv", 0.1)), l, Options{})[0]
	if !near(got.flux[0], microjanskys(19.73)) {
		t.Errorf("got %v", got)
	}
}
