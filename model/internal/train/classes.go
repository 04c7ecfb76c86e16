package train

import (
	"math/bits"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// A classSet holds the classes that a row may have. It is empty for a row with no label, until settleClasses.
type classSet uint8

const (
	galaxy classSet = 1 << iota
	star
	quasar
)

var (
	classOfLabel = map[schema.Class]classSet{schema.ClassGalaxy: galaxy, schema.ClassStar: star, schema.ClassQuasar: quasar}
	classOfName  = map[string]classSet{stored.ClassGalaxy: galaxy, stored.ClassStar: star, stored.ClassQuasar: quasar}
)

func (s classSet) known() bool { return bits.OnesCount8(uint8(s)) == 1 }

func (s classSet) forFitter() fitter.Class {
	switch s {
	case galaxy:
		return fitter.GalaxyClass
	case quasar:
		return fitter.QuasarClass
	}
	return fitter.AnyClass
}

// beyondStars is a redshift that no star has.
const beyondStars = 0.005

// settleClasses gives the model the classes that occur, and each row without a label those that it may have.
func (t *trainer) settleClasses() error {
	rows, counts := t.rows, map[classSet]int{}
	for _, class := range rows.class {
		counts[class]++
	}
	occurring := galaxy
	for _, name := range []string{stored.ClassStar, stored.ClassQuasar} {
		if class := classOfName[name]; counts[class] > 0 {
			t.model.Classes, occurring = append(t.model.Classes, name), occurring|class
		}
	}
	distant := 0
	for id, class := range rows.class {
		switch {
		case class != 0:
		case rows.z[id] < beyondStars:
			rows.class[id] = occurring
		case counts[galaxy] == 0: // only the files of stars or quasars had labels
			rows.class[id] = galaxy
		default:
			rows.class[id] = occurring &^ star
		}
		if class != star && rows.z[id] >= beyondStars {
			distant++
		}
	}
	if distant < 2*folds {
		return setting.Errorf("nearly every training row is a star, or has a redshift of zero: add galaxies, or check %s", settingZColumn)
	}
	if t.model.Classes != nil {
		t.model.Classes, t.model.Summary.ClassTypes = append([]string{stored.ClassGalaxy}, t.model.Classes...), true
		t.model.Provenance.ClassShares = rows.classShares(t.model.Classes)
	}
	return nil
}

// classShares gives each class's share of the weight of the rows whose class is known.
func (s *sample) classShares(classes []string) map[string]float64 {
	weights, total := map[classSet]float64{}, 0.0
	for id, class := range s.class {
		if class.known() {
			weights[class], total = weights[class]+float64(s.weight[id]), total+float64(s.weight[id])
		}
	}
	shares := map[string]float64{}
	for _, name := range classes {
		shares[name] = weights[classOfName[name]] / total
	}
	return shares
}

// without leaves out the rows that may be of a class, and only keeps those that are sure to be.
func (s *sample) without(class classSet, ids []int) []int {
	return filter(ids, func(id int) bool { return s.class[id]&class == 0 })
}

func (s *sample) only(class classSet, ids []int) []int { return s.without(^class, ids) }
