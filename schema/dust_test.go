package schema

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/photoz/photoz/setting"
)

// A galaxy of magnitude 22 ± 0.05 in g, r and z, behind E(B−V) = 0.1. The
// coefficients are those of Schlafly & Finkbeiner (2011), and DECam's own.
const trueMag, magErr, reddening = 22, 0.05, 0.1

var coefficientsOf = map[string][3]float64{"lsst": {3.237, 2.273, 1.323}, "decam": {3.214, 2.165, 1.211}, "sdss": {3.303, 2.285, 1.263}}

// reddened makes the columns of that galaxy from items PATTERN:CONTENT.
func reddened(survey, items string) (columns []column) {
	for item := range strings.FieldsSeq(items) {
		pattern, content, _ := strings.Cut(item, ":")
		for b, name := range strings.Split(each(pattern, "grz"), ",") {
			a := coefficientsOf[survey][b] * reddening
			nanomaggies := math.Pow(10, (22.5-trueMag-a)/2.5)
			columns = append(columns, floats(name, map[string]float64{
				"raw": trueMag + a, "true": trueMag, "err": magErr, "ebv": reddening, "a": a, "transmission": math.Pow(10, -a/2.5),
				"flux": nanomaggies, "trueFlux": math.Pow(10, (22.5-trueMag)/2.5), "ivar": math.Pow(nanomaggies*magErr/1.0857362, -2),
				"aR": coefficientsOf[survey][1] * reddening,
			}[content]))
			if !strings.Contains(pattern, "#") {
				break
			}
		}
	}
	return columns
}

// follow takes the advice that an error gives for one setting.
func follow(t *testing.T, err error, name setting.Name, o *Options) {
	t.Helper()
	typed, _ := errors.AsType[*setting.Error](err)
	if typed == nil {
		t.Fatalf("got %v, want advice on %s", err, name)
	}
	i := slices.IndexFunc(typed.Choices(), func(c setting.Choice) bool { return c.Name == name })
	if i < 0 {
		t.Fatalf("%q does not offer %s", err, name)
	}
	if field := reflect.ValueOf(o).Elem().FieldByName(string(name)); field.Kind() == reflect.Bool {
		field.SetBool(true)
	} else {
		field.SetString(typed.Choices()[i].Value)
	}
}

func TestPhotometryIsCorrectedExactlyOnce(t *testing.T) {
	const dataLab = "ls_id flux_#:flux flux_ivar_#:ivar mw_transmission_#:transmission mag_#:raw dered_mag_#:true"
	const desGold = "EBV_SFD98:ebv BDF_MAG_#:raw BDF_MAG_#_CORRECTED:true BDF_MAG_ERR_#:err"
	for name, c := range map[string]struct {
		survey, columns string
		options         Options
		// hints are the settings that must be asked for, in turn.
		hints []setting.Name
	}{
		"Rubin magnitudes":           {survey: "lsst", columns: "ebv:ebv #_cModelMag:raw #_cModelMagErr:err"},
		"Rubin, two measurements":    {survey: "lsst", columns: "ebv:ebv #_cModelMag:raw #_cModelMagErr:err #_psfMag", hints: []setting.Name{settingColumns}},
		"Rubin, an odd measurement":  {survey: "lsst", columns: "ebv:ebv #_ap12Mag:raw #_ap12MagErr:err", hints: []setting.Name{settingColumns, settingEBV}},
		"Rubin, an odd E(B−V)":       {survey: "lsst", columns: "E(B-V):ebv #_psfMag:raw #_psfMagErr:err", hints: []setting.Name{settingEBV}},
		"RAIL beside E(B−V)":         {survey: "lsst", columns: "ebv:ebv mag_#_lsst:true mag_err_#_lsst:err", hints: []setting.Name{settingDereddened}},
		"HSC":                        {survey: "lsst", columns: "a_#:a #_cmodel_mag:raw #_cmodel_magerr:err", hints: []setting.Name{settingColumns, settingExtinctionColumns}},
		"DES Gold":                   {survey: "decam", columns: desGold},
		"DES Gold, raw by name":      {survey: "decam", columns: desGold, options: Options{Columns: "BDF_MAG_{band}"}},
		"DES Gold, by E(B−V)":        {survey: "decam", columns: desGold, options: Options{EBV: "EBV_SFD98"}},
		"DES Gold, raw alone":        {survey: "decam", columns: "EBV_SFD98:ebv BDF_MAG_#:raw BDF_MAG_ERR_#:err"},
		"DES Gold, another preset":   {survey: "lsst", columns: desGold, hints: []setting.Name{settingColumns, settingDereddened}},
		"DES Y3":                     {survey: "decam", columns: "SOF_CM_MAG_#:raw SOF_CM_MAG_CORRECTED_#:true SOF_CM_MAG_ERR_#:err"},
		"an unknown dered twin":      {survey: "decam", columns: "ebv:ebv WAVG_MAG_#:raw WAVG_MAG_#_DERED:true WAVG_MAGERR_#:err", hints: []setting.Name{settingColumns}},
		"Data Lab":                   {survey: "decam", columns: dataLab},
		"Data Lab, another preset":   {survey: "lsst", columns: dataLab},
		"Data Lab, dered by name":    {survey: "decam", columns: dataLab, options: Options{Columns: "dered_mag_{band}"}},
		"Data Lab, raw by name":      {survey: "decam", columns: dataLab, options: Options{Columns: "mag_{band}"}},
		"Data Lab, said corrected":   {survey: "decam", columns: dataLab, options: Options{Dereddened: true}},
		"Data Lab, dered fluxes":     {survey: "decam", columns: "dered_flux_#:trueFlux flux_ivar_#:ivar mw_transmission_#:transmission"},
		"Data Lab, raw and E(B−V)":   {survey: "decam", columns: "ls_id ebv:ebv mag_#:raw flux_ivar_#:ivar"},
		"Data Lab, with no id":       {survey: "decam", columns: "ebv:ebv mag_#:raw flux_#:flux flux_ivar_#:ivar"},
		"native beside a twin":       {survey: "decam", columns: "mag_#:raw mag_#_dered:true mag_err_#:err"},
		"native beside transmission": {survey: "decam", columns: "mag_#:raw mag_err_#:err mw_transmission_#:transmission", hints: []setting.Name{settingExtinctionColumns}},
		"native beside E(B−V)":       {survey: "decam", columns: "mag_#:true mag_err_#:err ebv:ebv"},
		"SDSS, one extinction":       {survey: "sdss", columns: "modelMag_#:raw modelMagErr_#:err extinction_r:aR", options: Options{MagSystem: SystemAB}},
	} {
		t.Run(name, func(t *testing.T) {
			l, o := Layout{Survey: c.survey, Bands: []string{"g", "r", "z"}}, c.options
			columns := reddened(c.survey, c.columns)
			batch := newBatch(t, nil, columns...)
			for _, hint := range c.hints {
				_, err := Resolve(batch.Schema(), l, o)
				follow(t, err, hint, &o)
			}
			got, want := normalise(t, batch, l, o)[0], microjanskys(trueMag)
			for b := range l.Bands {
				if !near(got.flux[b], want) || !near(got.err[b], want*magErr/1.0857362) || got.flags != 0 {
					t.Fatalf("got %v, want %g ± %g in each band", got, want, want*magErr/1.0857362)
				}
			}
			r, _ := Resolve(batch.Schema(), l, o)
			columns = slices.DeleteFunc(columns, func(c column) bool { return !slices.Contains(r.Columns(), c.name) })
			if narrow := normalise(t, newBatch(t, nil, columns...), l, o)[0]; !reflect.DeepEqual(narrow, got) {
				t.Errorf("the columns %q alone give %v, not %v", r.Columns(), narrow, got)
			}
		})
	}
}

func TestRawPhotometryWithNoExtinctionIsFlagged(t *testing.T) {
	l := Layout{Survey: "decam", Bands: []string{"g", "r", "z"}}
	for columns, o := range map[string]Options{
		"ls_id mag_#:raw": {}, "BDF_MAG_#:raw": {}, "m_#:raw m_#_dered:true": {Columns: "m_{band}"},
	} {
		if got := normalise(t, newBatch(t, nil, reddened("decam", columns)...), l, o)[0]; got.flags&FlagNotDereddened == 0 {
			t.Errorf("%s: flags %s", columns, got.flags)
		}
	}
}

func TestOtherColumnsAreNotTakenForExtinction(t *testing.T) {
	columns := each("m_#,a_image_#", "gr") + ",a_g,A_WORLD,age,extended,extendedness,webview"
	if _, err := NewLayout(schemaOf(t, columns), "", nil, Options{Columns: "m_{band}"}); err != nil {
		t.Error(err)
	}
}

func TestBandsOfASurveysFileWithNoPreset(t *testing.T) {
	for columns, o := range map[string]Options{
		each("mag_#,mag_#_dered,mag_err_#", "grz"): {}, each("BDF_MAG_#,BDF_MAG_#_CORRECTED,BDF_MAG_ERR_#", "grz"): {Columns: "BDF_MAG_{band}"},
	} {
		if bands, err := FindBands(schemaOf(t, columns), o); err != nil || !slices.Equal(bands, []string{"g", "r", "z"}) {
			t.Errorf("%s: got %q, %v", columns, bands, err)
		}
	}
	_, err := NewLayout(schemaOf(t, each("mag_auto_#", "grz")+",ebv_sfd98"), "", nil, Options{})
	wantError(t, err, "EBV<ebv_sfd98>")
}
