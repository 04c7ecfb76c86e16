package schema

import (
	"cmp"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
)

// A WeightReading reads how much each row counts in a sample of galaxies. It reads no redshift.
type WeightReading struct {
	weight, class source
	// Weight and Class are the columns' names as the schema spells them, or "".
	Weight, Class string
}

// ResolveWeights finds the named column of weights or, if named is "", the column weight if there is one.
func ResolveWeights(s *arrow.Schema, named string) (*WeightReading, error) {
	c := indexColumns(s)
	weight, weightErr := c.findLabel(settingWeightColumn, named, ColumnWeight)
	class, classErr := c.find(ColumnClass)
	if err := cmp.Or(weightErr, classErr, c.checkNumeric(weight)); err != nil {
		return nil, err
	}
	name := func(x source) string {
		if !x.found() {
			return ""
		}
		return s.Field(x.column).Name
	}
	return &WeightReading{weight, class, name(weight), name(class)}, nil
}

// Read gives a batch's weights, with NaN for those that are not usable, and which rows
// the class column calls stars. A slice is nil if there is no such column.
func (r *WeightReading) Read(batch arrow.RecordBatch) (weights []float64, stars []bool) {
	isStar := map[string]bool{}
	for _, text := range readText(batch, r.class) {
		star, seen := isStar[text]
		if !seen {
			class, _ := ParseClass(text)
			star = class == ClassStar
			isStar[text] = star
		}
		stars = append(stars, star)
	}
	return readLabel(batch, r.weight, usableWeight), stars
}

func usableWeight(w float64) bool { return w >= 0 && w < math.MaxFloat32 }
