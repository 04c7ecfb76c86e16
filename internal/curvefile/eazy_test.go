package curvefile

import (
	"math"
	"strings"
	"testing"

	"github.com/photoz/photoz/internal/shareddata"
)

const twoFilters = "  3 dir/first.dat lambda_c= 4.5e+03\n1 4000 0\n2 4500 1\n3 5000 0\n2 second\n1 6.0e+03 1\n2 7.0e+03 1\n"

func TestFilterFile(t *testing.T) {
	for _, text := range []string{twoFilters, strings.ReplaceAll(twoFilters, "\n", "\r\n") + "\n\n"} {
		file, err := parseFilterFile(text)
		if err != nil {
			t.Fatal(err)
		}
		// A flat response has the pivot √((b² − a²)/(2·ln(b/a))).
		if f, err := file.Filter(2); err != nil || f.Name != "second (2)" || math.Abs(f.Pivot()-6493.6) > 1 {
			t.Errorf("%s at %g Å: %v", f.Name, f.Pivot(), err)
		}
		if _, err := file.Filter(3); err == nil || !strings.Contains(err.Error(), "only 1 to 2") {
			t.Error(err)
		}
	}
	for text, part := range map[string]string{
		"":                                       "no filter",
		"4000 0\n4500 1\n":                       "line 1",
		strings.Replace(twoFilters, "3", "2", 1): "line 4",
		strings.Replace(twoFilters, "3", "4", 1): "line 5",
		twoFilters + "5 third\n1 1 1":            "cut short",
	} {
		if _, err := parseFilterFile(text); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%q: %v, want %s", text, err, part)
		}
	}
}

func TestEAZYsOwnFilterFile(t *testing.T) {
	file, err := ReadFilterFile(shareddata.Path(t, "other_tools/eazy/FILTER.RES"))
	if err != nil {
		t.Fatal(err)
	}
	// The pivots that the file's own headers give.
	for number, want := range map[int]float64{1: 4317.9, 18: 35569, 21: 79158, 205: 15396, 259: 21503} {
		if f, err := file.Filter(number); err != nil || math.Abs(f.Pivot()/want-1) > 1e-3 {
			t.Errorf("filter %d is at %g Å, want %g: %v", number, f.Pivot(), want, err)
		}
	}
}

func FuzzFilterFile(f *testing.F) {
	f.Add(twoFilters)
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := parseFilterFile(text)
		for i := range file {
			if filter, err := file.Filter(i + 1); err == nil && !(filter.Pivot() > 1000) {
				t.Errorf("filter %d is at %g Å", i+1, filter.Pivot())
			}
		}
	})
}
