package schema

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/setting"
)

// Class is the kind of object that a row is known to be.
type Class uint8

// The classes.
const (
	ClassUnknown Class = iota
	ClassGalaxy
	ClassQuasar
	ClassStar
)

// String gives the class as the native column writes it, or "" if it is unknown.
func (c Class) String() string {
	return map[Class]string{ClassGalaxy: "GALAXY", ClassQuasar: "QSO", ClassStar: "STAR"}[c]
}

// classSpellings leaves out AGN, which is a quasar in some catalogues and a
// galaxy in others, and numbers, which each catalogue assigns in its own way.
var classSpellings = map[string]Class{
	"galaxy": ClassGalaxy, "galaxies": ClassGalaxy, "gal": ClassGalaxy, "g": ClassGalaxy,
	"bgs": ClassGalaxy, "lrg": ClassGalaxy, "elg": ClassGalaxy,
	"qso": ClassQuasar, "qsos": ClassQuasar, "quasar": ClassQuasar, "quasars": ClassQuasar, "q": ClassQuasar, "hiz_qso": ClassQuasar,
	"star": ClassStar, "stars": ClassStar, "s": ClassStar, "star_late": ClassStar,
}

// ParseClass reads a class in any of its usual spellings, and reports whether
// the text is one of them.
func ParseClass(text string) (Class, bool) {
	text = fold(text)
	// pandas writes the byte strings of a FITS table to CSV as b'STAR  '.
	if quoted, ok := strings.CutPrefix(text, "b'"); ok {
		text = fold(strings.TrimSuffix(quoted, "'"))
	}
	class, ok := classSpellings[text]
	return class, ok || text == ""
}

// ReadClasses returns each row's class from the named column or, if named is "",
// from the column class. It returns nil if there is neither.
func ReadClasses(batch arrow.RecordBatch, named string) ([]Class, error) {
	s, err := indexColumns(batch.Schema()).findLabel(settingClassColumn, named, ColumnClass)
	if err != nil || !s.found() {
		return nil, err
	}
	classes, seen := make([]Class, batch.NumRows()), map[string]Class{}
	for row, text := range readText(batch, s) {
		class, ok := seen[text]
		if !ok {
			if class, ok = ParseClass(text); !ok {
				return nil, setting.Errorf("column %q holds %.40q, which does not say whether the object is a galaxy, a quasar or a star: "+
					"write GALAXY, QSO or STAR, or leave the cell empty; if the column means something else, rename it or name the right one with %s",
					s.name, text, settingClassColumn)
			}
			seen[text] = class
		}
		classes[row] = class
	}
	return classes, nil
}
