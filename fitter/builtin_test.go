package fitter

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
)

// publishedPivots are in Å. JWST's are from grizli's table of the observatory's calibration, Euclid's and Roman's
// from the older curves in RAIL, and the others from the headers of EAZY's FILTER.RES. That has no VISTA Z.
var publishedPivots = map[string]map[string]float64{
	"hst-acs": {"F435W": 4319, "F475W": 4747, "F555W": 5361, "F606W": 5921, "F625W": 6311, "F775W": 7692, "F814W": 8057, "F850LP": 9033},
	"hst-wfc3": {
		"F225W": 2371, "F275W": 2709, "F336W": 3354, "F390W": 3922, "F475W": 4772, "F555W": 5309, "F606W": 5893, "F814W": 8060,
		"F098M": 9867, "F105W": 10545, "F110W": 11534, "F125W": 12471, "F140W": 13924, "F160W": 15396,
	},
	"jwst-nircam": {
		"F070W": 7043, "F090W": 9023, "F115W": 11543, "F140M": 14054, "F150W": 15007, "F150W2": 16580, "F162M": 16272, "F182M": 18452,
		"F200W": 19886, "F210M": 20955, "F250M": 25026, "F277W": 27578, "F300M": 29873, "F322W2": 32317, "F335M": 33623, "F356W": 35682,
		"F360M": 36242, "F410M": 40821, "F430M": 42804, "F444W": 44037, "F460M": 46262, "F480M": 48155,
	},
	"jwst-niriss": {
		"F090W": 9025, "F115W": 11495, "F140M": 14040, "F150W": 14934, "F158M": 15818, "F200W": 19930,
		"F277W": 27642, "F356W": 35930, "F380M": 38249, "F430M": 42817, "F444W": 44277, "F480M": 48152,
	},
	"jwst-miri": {
		"F560W": 56326, "F770W": 76364, "F1000W": 99471, "F1130W": 113092, "F1280W": 128094,
		"F1500W": 150482, "F1800W": 179697, "F2100W": 208014, "F2550W": 252297,
	},
	"euclid":   {"Y": 10785, "J": 13621, "H": 17649},
	"roman":    {"F106": 10566, "F129": 12900, "F158": 15749, "F184": 18394},
	"hsc2017":  {"g": 4798, "r": 6218, "r2": 6218, "i": 7727, "i2": 7727, "z": 8908, "y": 9775},
	"vista":    {"Y": 10217, "J": 12527, "H": 16433, "Ks": 21503},
	"wise2010": {"W1": 33682, "W2": 46179, "W3": 120730, "W4": 221940},
	"irac":     {"ch1": 35569, "ch2": 45020, "ch3": 57450, "ch4": 79158},
}

func TestBuiltinPivotsAreAsPublished(t *testing.T) {
	for instrument, pivots := range publishedPivots {
		// One curve may differ by its edition. Responses per unit energy would move them all to the red.
		var mean float64
		for band, want := range pivots {
			f, err := BuiltinFilter(instrument + "-" + band)
			if err != nil {
				t.Fatal(err)
			}
			off := f.Pivot()/want - 1
			if mean += off / float64(len(pivots)); math.Abs(off) > 0.009 {
				t.Errorf("%s: the pivot is %.0f Å, want %.0f", f.Name, f.Pivot(), want)
			}
		}
		if math.Abs(mean) > 0.003 {
			t.Errorf("%s: the pivots are off by %.4f on average", instrument, mean)
		}
	}
}

func TestUnknownFilterNamesTheNearest(t *testing.T) {
	for name, want := range map[string]string{
		"JWST/NIRCam.F444W": "jwst-nircam-F444W",
		"jwst_f444w":        "jwst-nircam-F444W jwst-niriss-F444W",
		"F606W":             "hst-acs-F606W hst-wfc3-F606W",
		"wfc3_ir_f160w":     "hst-wfc3-F160W",
		"spitzer_irac_ch1":  "irac-ch1",
		"IRAC 2":            "irac-ch2",
		"hsc-g":             "hsc2017-g",
		"vista-K":           "vista-H vista-J vista-Ks vista-Y vista-Z",
		"sdss210-u":         "sdss2010-u",
		"mine.res":          "",
	} {
		_, err := BuiltinFilter(name)
		unknown, ok := errors.AsType[*UnknownFilterError](err)
		if !ok || !slices.Equal(unknown.Near, strings.Fields(want)) {
			t.Errorf("%s: %v, want %s", name, err, want)
		}
	}
}

func TestSketchAndHalfPower(t *testing.T) {
	waves, sketch := SketchWavelengths(), flatSED(900, 30000).Sketch()
	for i, wave := range waves {
		if wave > 1000 && wave < 28000 && math.Abs(float64(sketch[i])-1) > 1e-3 {
			t.Fatalf("a flat f_ν is %g at %g Å", sketch[i], wave)
		}
	}
	blue, red := embedded(NewFilter("ramps", []float64{4000, 4200, 5000, 5400}, []float64{0, 1, 1, 0})).HalfPower()
	if math.Abs(blue-4100) > 5 || math.Abs(red-5200) > 6 || len(waves) > 500 {
		t.Errorf("half power is from %g to %g, and a sketch has %d points", blue, red, len(waves))
	}
}
