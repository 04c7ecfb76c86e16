package curvefile

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/shareddata"
)

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "curve.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var boxFilters = map[string]string{
	"plain":            "15000 0.5\n18000 0.5",
	"title":            " 2  H  1 (H * QE)\n2\n15000 0.5\n\n# a note\n18000 0.5 # the end\n",
	"spreadsheet":      "\ufeffwavelength,T,\r\n\"15000\",0.5,\r\n18000,0.5,\r\n,,\r\n",
	"decimal commas":   "Å;T\r15000,0;0,5\r18000;0,5\r",
	"numbered":         "1 15000 0.5\n2 18000 0.5\n",
	"falling":          "1.8e4\t50\n1.5e4\t50\n",
	"nm":               "#Wavelength(nm) T\n1500 0.5\n1800 0.5\n",
	"microns":          "λ [µm], T\n1.5, 0.5\n1.8, 0.5\n",
	"Å labelled as nm": "#Wavelength(nm) T\n15000 0.5\n18000 0.5\n",
}

func TestEverySpellingGivesTheSameFilter(t *testing.T) {
	want := math.Sqrt((18000*18000 - 15000*15000) / 2 / math.Log(1.2))
	for name, text := range boxFilters {
		f, err := ReadFilter(saved(t, text))
		if err != nil || f.Name != "curve" || math.Abs(f.Pivot()-want) > 0.1 {
			t.Errorf("%s: pivot %g, want %g; %v", name, f.Pivot(), want, err)
		}
	}
}

func TestRefusalsNameFileAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "found no curve",
		"4000 1\n4500 n/a\n5000 1":     `line 2 is "4500 n/a"`,
		"4000 1\n4500\n5000 1":         `line 2 is "4500"`,
		"# u g\n4000 1 0\n5000 0 1":    `line 2 is "4000 1 0"`,
		"4000 0,5\n5000 0,5":           `line 1 is "4000 0,5"`,
		"n/a,0.5\n4500,1\n5000,1":      `line 1 is "n/a,0.5"`,
		"4000 -\n4500 1\n5000 1":       `line 1 is "4000 -"`,
		"400 1\n500 1":                 "give wavelengths in Å",
		"0 4000\n1 4500\n0.5 5000":     "unsorted",
		strings.Repeat("#", 1<<25+100): "at most 32 MiB",
	} {
		_, err := ReadFilter(saved(t, text))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "curve.txt") {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestSEDUnits(t *testing.T) {
	// B−I is about 2.5 log₁₀(0.62 × (8000/4400)²) = 0.8, which is Scd's.
	for _, text := range []string{"900 1.5\n4400 1\n8000 0.62\n20000 0.2", "nm f_lambda\n90 1.5\n440 1\n800 0.62\n2000 0.2"} {
		if s, err := ReadSED(saved(t, text)); err != nil || s.Type() != "Scd" {
			t.Errorf("%q is not read as an Scd: %v", text, err)
		}
	}
	if _, err := ReadSED(saved(t, "wave F_nu\n900 1\n20000 1")); err == nil || !strings.Contains(err.Error(), `"F_nu"`) {
		t.Errorf("f_ν: got %v", err)
	}
}

func TestPublishedFilters(t *testing.T) {
	// The centres that the surveys quote, which are good to a few per cent.
	for file, want := range map[string]float64{
		"dc2/filters/DC2LSST_u.res": 3670, "dc2/filters/DC2LSST_y.res": 9710,
		"vvds/filters/U841.pb": 3550, "vvds/filters/R_cfh12k.res": 6580, "vvds/filters/I_cfh12k.res": 8200,
		"zcosmos/filters/u_megacam.res": 3820, "zcosmos/filters/B_subaru.res": 4460, "zcosmos/filters/Ks_wircam.res": 21460,
	} {
		f, err := ReadFilter(shareddata.Path(t, file))
		if err != nil || math.Abs(f.Pivot()/want-1) > 0.04 {
			t.Errorf("%s: pivot %g, want about %g; %v", file, f.Pivot(), want, err)
		}
	}
}

func FuzzCurve(f *testing.F) {
	for _, text := range boxFilters {
		f.Add(text)
	}
	f.Add("900 1.5\n4400 1\n8000 0.62\n20000 0.2")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := parse(text)
		if err != nil {
			return
		}
		filter, err := filterOf("f", table)
		if err != nil {
			filter, _ = fitter.BuiltinFilter("bessell-V")
		}
		sed, err := sedOf("s", table)
		if err != nil {
			sed, _ = fitter.NewSED("flat", []float64{900, 5e6}, []float64{1, 1})
		}
		grid, err := fitter.NewGrid([]fitter.Filter{filter}, []fitter.SED{sed}, fitter.GridOptions{Redshifts: fitter.Redshifts{Step: 1, N: 4}, Av: []float64{0, 1}})
		if err != nil {
			return
		}
		for _, flux := range grid.Flux {
			if !(flux >= 0 && flux <= math.MaxFloat32) {
				t.Fatalf("an accepted curve gives the flux %g", flux)
			}
		}
	})
}
