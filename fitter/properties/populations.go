package properties

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"sync"

	"github.com/photoz/photoz/fitter"
)

// populationsFile is written by gen/populations.py, which describes it.
//
//go:embed populations.json.gz
var populationsFile []byte

// choices runs from quiescent to dusty and star-forming. Dust goes mostly before young stars,
// where it is found: old stars behind much of it would hide any mass at no cost in χ².
var choices = []struct {
	template   string
	av, weight float64 // av is added to the template's own
}{
	{"fsps_01", 0, 1}, {"fsps_02", 0, 1}, {"fsps_03", 0, 1}, {"fsps_04", 0, 1}, {"fsps_05", 0, 0.3},
	{"fsps_07", 0, 2}, {"fsps_07", 0.5, 2}, {"fsps_07", 1, 2}, {"fsps_07", 2, 1}, {"fsps_07", 3, 0.2},
	{"fsps_09", 0, 1}, {"fsps_11", 0, 0.2},
}

// ageOf gives the age in Gyr of a single burst that has this absolute V magnitude for a solar mass.
// The templates are sums of bursts, and list no age. M/L_V = 0.5·age^0.8 is within 20% of the solar
// models of Bruzual & Charlot (2003) from 0.3 to 10 Gyr.
func ageOf(magnitude float64) float64 {
	const sun = 4.81 // absolute, in V
	return math.Pow(math.Pow(10, 0.4*(magnitude-sun))/0.5, 1/0.8)
}

type populationSet struct {
	populations []Population
	seds        []fitter.SED
}

var builtinPopulations = sync.OnceValues(func() (set populationSet, err error) {
	var file struct {
		Wave      []float64 `json:"wave"`
		Templates map[string]struct {
			Av      float64   `json:"av"`
			AbsMagV float64   `json:"abs_mag_v"`
			FLambda []float64 `json:"f_lambda"`
		} `json:"templates"`
	}
	text, err := gzip.NewReader(bytes.NewReader(populationsFile))
	if err != nil {
		return set, err
	}
	if err := json.NewDecoder(text).Decode(&file); err != nil {
		return set, err
	}
	for _, c := range choices {
		t := file.Templates[c.template]
		sed, err := fitter.NewSED(c.template, file.Wave, t.FLambda)
		if err != nil {
			return set, err
		}
		set.seds = append(set.seds, sed.Reddened(c.av))
		set.populations = append(set.populations, Population{
			Name: fmt.Sprintf("%s Av=%.1f", c.template, t.Av+c.av),
			Mass: math.Pow(10, 0.4*(t.AbsMagV+c.av)), Age: ageOf(t.AbsMagV - t.Av), Weight: c.weight,
		})
	}
	return set, nil
})
