package score

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/schema"
)

// usualMagnitudes are tried in this order, in any letter case.
var usualMagnitudes = []string{
	"mag_i", "mag_r", "mag_i_lsst", "mag_r_lsst", "dered_r", "dered_i", "modelMag_r", "modelMag_i", "r", "i",
}

// namedFlag is a flag of one schema. The mask 0 stands for no flag.
type namedFlag struct {
	name  string
	mask  uint32
	tally *flagTally
}

// layout is what an Arrow schema offers for scoring. A name is "" if absent.
type layout struct {
	schema                   *arrow.Schema
	columns                  []string
	truth, magnitude, curve  string
	weight, class            string
	density                  density // reads curve
	rubin                    rubinColumns
	unreadable               string // why a column of p(z) is not used
	flags                    []namedFlag
	likelyStar, likelyQuasar uint32 // masks
}

func newLayout(s *arrow.Schema, options Options) (*layout, error) {
	if !s.HasField(schema.ColumnZPhot) {
		return nil, errors.New("there is no z_phot column: evaluate scores what photoz estimate or photoz export wrote, so run one of them first")
	}
	l := &layout{schema: s}
	var err error
	if l.truth, err = schema.FindRedshift(s, options.Truth); err != nil && (options.Truth != "" || !errors.Is(err, schema.ErrNoRedshift)) {
		return nil, err
	}
	if l.magnitude, err = findMagnitude(s, options.Magnitude); err != nil {
		return nil, err
	}
	if !options.Unweighted {
		if l.weight, err = findColumn(s, "--weight-column", options.Weight, schema.ColumnWeight); err != nil {
			return nil, err
		}
	}
	if l.class, err = findColumn(s, "--class-column", options.Class, schema.ColumnClass); err != nil {
		return nil, err
	}
	l.rubin = findRubinColumns(s)
	l.findCurve()
	if err := l.findFlags(); err != nil {
		return nil, err
	}

	vector, _, _ := strings.Cut(l.truth, "[") // the truth may be an element, as in Z[0]
	wanted := slices.Concat(estimators[:], intervals[0][:], intervals[1][:], []string{
		schema.ColumnZPhotErr, schema.ColumnFlags, schema.ColumnModel, schema.ColumnSEDType, schema.ColumnSEDTrue,
		schema.ColumnID, l.magnitude, l.curve, l.weight, l.class, l.rubin.i,
	})
	for _, field := range s.Fields() {
		// Whether z is the redshift can depend on there being a Z, so both are kept.
		if field.Name != "" && (slices.Contains(wanted, field.Name) || field.Name == l.truth || strings.EqualFold(field.Name, vector)) {
			l.columns = append(l.columns, field.Name)
		}
	}
	return l, nil
}

// findColumn finds the column that a flag names, or else the usual one if there
// is one. Letter case is ignored, as for the truth, where that leaves one column.
func findColumn(s *arrow.Schema, flag, named, usual string) (string, error) {
	wanted := cmp.Or(named, usual)
	if s.HasField(wanted) {
		return wanted, nil
	}
	var names, alike []string
	for _, field := range s.Fields() {
		if names = append(names, field.Name); strings.EqualFold(field.Name, wanted) {
			alike = append(alike, field.Name)
		}
	}
	switch {
	case len(alike) == 1:
		return alike[0], nil
	case len(alike) > 1:
		return "", fmt.Errorf("the columns %q differ only in letter case: choose one with %s", alike, flag)
	case named != "":
		return "", fmt.Errorf("%s: there is no column %q%s", flag, named, suggest.Hint(named, names))
	}
	return "", nil
}

func findMagnitude(s *arrow.Schema, named string) (string, error) {
	if named != "" {
		return findColumn(s, "--magnitude", named, "")
	}
	var numeric []string
	for _, field := range s.Fields() {
		if arrow.IsFloating(field.Type.ID()) {
			numeric = append(numeric, field.Name)
		}
	}
	for _, usual := range usualMagnitudes {
		if i := slices.IndexFunc(numeric, func(name string) bool { return strings.EqualFold(name, usual) }); i >= 0 {
			return numeric[i], nil
		}
	}
	for _, name := range numeric {
		if strings.HasPrefix(name, schema.MagColumn("")) && !strings.HasPrefix(name, schema.MagErrColumn("")) {
			return name, nil
		}
	}
	return "", nil
}

// findCurve takes z_pdf, or else z_quantiles, if the metadata says what it means.
func (l *layout) findCurve() {
	for _, column := range []struct {
		name, key string
	}{{schema.ColumnZPDF, schema.MetaZGrid}, {schema.ColumnZQuantiles, schema.MetaQuantileLevels}} {
		fields, ok := l.schema.FieldsByName(column.name)
		if !ok {
			continue
		}
		var points []float64
		text, _ := l.schema.Metadata().GetValue(column.key)
		valid := json.Unmarshal([]byte(text), &points) == nil && len(points) > 1 && rising(points)
		if valid && column.name == schema.ColumnZQuantiles {
			valid = points[0] >= 0 && points[len(points)-1] <= 1
		}
		if _, isList := fields[0].Type.(arrow.ListLikeType); valid && isList {
			if l.curve = column.name; l.curve == schema.ColumnZPDF {
				l.density = newSampled(points)
			} else {
				l.density = newSteps(points)
			}
			return
		}
		l.unreadable = fmt.Sprintf("%s is not used: it must be a list, with the metadata %s, which CSV and some tools drop. "+
			"Evaluate the Parquet file that photoz wrote.", column.name, column.key)
	}
}

func rising(points []float64) bool {
	for i := range len(points) - 1 {
		if points[i] >= points[i+1] {
			return false
		}
	}
	return true
}

// findFlags prefers the file's own names, which a later version may have added to.
func (l *layout) findFlags() error {
	masks := schema.FlagNames()
	if text, ok := l.schema.Metadata().GetValue(schema.MetaFlags); ok {
		masks = nil
		if err := json.Unmarshal([]byte(text), &masks); err != nil || len(masks) > 32 {
			return fmt.Errorf("the metadata %s is not an object of at most 32 names and masks; write the file again with photoz estimate", schema.MetaFlags)
		}
	}
	l.likelyStar, l.likelyQuasar = uint32(masks[schema.FlagLikelyStar.String()]), uint32(masks[schema.FlagLikelyQuasar.String()])
	l.flags = []namedFlag{{name: NoFlag}}
	for _, name := range slices.Sorted(maps.Keys(masks)) {
		if masks[name] != 0 {
			l.flags = append(l.flags, namedFlag{name: shorten(name), mask: uint32(masks[name])})
		}
	}
	return nil
}
