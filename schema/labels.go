package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/internal/novalue"
	"github.com/photoz/photoz/setting"
)

// The native input columns beside the photometry.
const (
	ColumnID      = "id"
	ColumnZSpec   = "z_spec"
	ColumnWeight  = "weight"
	ColumnSEDTrue = "sed_true"
	ColumnClass   = "class"
)

// MagColumn is the native name of a band's magnitude.
func MagColumn(band string) string { return expand(native.pattern, band) }

// MagErrColumn is the native name of a band's magnitude error.
func MagErrColumn(band string) string { return "mag_err_" + band }

var redshiftSpellings = []string{"zspec", "spec_z", "specz", "redshift", "z_true", "ztrue", "true_z", "true_redshift", "redshift_true"}

// ErrNoRedshift is wrapped by the error for a catalogue in which nothing looks
// like a known redshift.
var ErrNoRedshift = errors.New("there is no redshift column")

// Labels are what training knows of each row. A slice is nil if the catalogue
// has no such column.
type Labels struct {
	// Z and Weight are NaN where unusable: null, a sentinel, a negative weight.
	// Z is never nil, and is 0 for a star that has no redshift.
	Z, Weight []float64
	// Type is the spectral type as the catalogue writes it, or "" where unknown.
	Type  []string
	Class []Class
}

// UsableRedshift reports whether z is data. A star's may be slightly negative,
// and a galaxy's above 10; −1, −99, 9.9, 9.99, 9.999… and 99 are sentinels.
func UsableRedshift(z float64) bool {
	const lowest, highest, rounding = -0.1, 20, 2e-6
	nines := math.Abs(z-9.9) < rounding || math.Abs(z-9.99) < rounding || z > 9.999-rounding && z < 10
	return z > lowest && z < highest && !nines
}

// FindRedshift returns the column that holds the known redshift: named if that
// is not "", or else z_spec, the one in [MetaRedshiftColumn], a customary name,
// or z where the other columns show that it is not a band.
func FindRedshift(s *arrow.Schema, named string) (string, error) {
	c := indexColumns(s)
	z, err := c.findRedshift(named)
	if err != nil {
		return "", err
	}
	if z.element >= 0 || z.member != nil {
		return z.name, nil
	}
	return s.Field(z.column).Name, nil
}

// ReadRedshifts returns the redshifts in the column that [FindRedshift] finds,
// with NaN for those that are not usable.
func ReadRedshifts(batch arrow.RecordBatch, named string) ([]float64, error) {
	z, err := indexColumns(batch.Schema()).findRedshift(named)
	if err != nil {
		return nil, err
	}
	return readLabel(batch, z, UsableRedshift), nil
}

func (c *columns) findRedshift(named string) (z source, err error) {
	if named != "" {
		z, err = c.require(settingZColumn, named)
	} else {
		z, err = c.guessRedshift()
	}
	return z, cmp.Or(err, c.checkNumeric(z))
}

func (c *columns) guessRedshift() (source, error) {
	recorded, _ := c.schema.Metadata().GetValue(MetaRedshiftColumn)
	for _, name := range []string{recorded, ColumnZSpec} {
		if z, err := c.find(name); name != "" && (err != nil || z.found()) {
			return z, err
		}
	}
	var candidates []int
	for _, name := range redshiftSpellings {
		candidates = append(candidates, c.like(name)...)
	}
	if z, err := c.onlyMember(ColumnZSpec); candidates == nil && len(c.like("z")) == 0 && (err != nil || z.found()) {
		return z, err
	}
	// Beside a column r or i, a z in the same letter case is a band too.
	siblings := slices.Concat(c.like("r"), c.like("i"))
	isBand := func(z string) bool {
		return len(siblings) > 0 && (len(c.like("z")) == 1 || (z == "z") == (c.names[siblings[0]] == fold(c.names[siblings[0]])))
	}
	candidates = append(candidates, c.where(c.like("z"), func(z string) bool { return !isBand(z) })...)
	switch {
	case len(candidates) == 1:
		return c.one("", candidates)
	case len(candidates) > 1:
		names := make([]string, len(candidates))
		for i, column := range candidates {
			names[i] = c.names[column]
		}
		return source{}, setting.Errorf("%d columns could be the redshift: choose one with %v", len(names), oneOf(settingZColumn, names))
	case len(c.like("z")) > 0:
		z := c.names[c.like("z")[0]]
		return source{}, setting.Errorf("%w: %q is taken for a band, beside %q; name the redshift with %s", ErrNoRedshift, z, c.names[siblings[0]], settingZColumn)
	}
	return source{}, setting.Errorf("%w such as %s%s: name it with %s", ErrNoRedshift, ColumnZSpec, c.hint(ColumnZSpec), settingZColumn)
}

// RedshiftColumn returns the name to record as [MetaRedshiftColumn] in the
// output for this input: that of the options or of training, if the input has it.
func RedshiftColumn(s *arrow.Schema, l Layout, o Options) string {
	c := indexColumns(s)
	if z, _ := c.find(c.namedRedshift(l, o)); z.found() {
		return z.name
	}
	return ""
}

func (c *columns) namedRedshift(l Layout, o Options) string {
	if trained := l.Training.ZColumn; o.ZColumn == "" && len(c.like(trained)) > 0 && len(c.like(ColumnZSpec)) == 0 {
		return trained
	}
	return cmp.Or(o.ZColumn, translationFor(l, o).column(c, ColumnZSpec))
}

// findLabel finds the column that a setting names, or else the usual one if the file has it.
func (c *columns) findLabel(by setting.Name, named, usual string) (source, error) {
	if named != "" {
		return c.require(by, named)
	}
	return c.find(usual)
}

// ReadLabels copies a batch's labels. A batch with no redshift column gives an
// error that wraps [ErrNoRedshift], unless all its rows are stars.
func ReadLabels(batch arrow.RecordBatch, l Layout, o Options) (Labels, error) {
	c := indexColumns(batch.Schema())
	weight, weightErr := c.findLabel(settingWeightColumn, o.WeightColumn, ColumnWeight)
	sedType, typeErr := c.findLabel(settingTypeColumn, o.TypeColumn, ColumnSEDTrue)
	classes, classErr := ReadClasses(batch, o.ClassColumn)
	z, zErr := c.findRedshift(c.namedRedshift(l, o))
	if errors.Is(zErr, ErrNoRedshift) && classes != nil && !slices.ContainsFunc(classes, func(c Class) bool { return c != ClassStar }) {
		zErr = nil
	}
	if err := cmp.Or(weightErr, typeErr, classErr, zErr, c.checkNumeric(weight)); err != nil {
		return Labels{}, err
	}
	for _, extra := range l.Extras {
		if input, _ := c.find(extra); z.found() && input == z {
			return Labels{}, fmt.Errorf("column %q is the redshift to be learnt, so it cannot be an extra input", z.name)
		}
	}
	labels := Labels{
		Z:      readLabel(batch, z, UsableRedshift),
		Weight: readLabel(batch, weight, usableWeight),
		Type:   readText(batch, sedType),
		Class:  classes,
	}
	if !z.found() {
		labels.Z = make([]float64, len(classes))
	}
	for row, class := range classes {
		if class == ClassStar && math.IsNaN(labels.Z[row]) {
			labels.Z[row] = 0
		}
	}
	return labels, nil
}

func readLabel(batch arrow.RecordBatch, s source, usable func(float64) bool) []float64 {
	if !s.found() {
		return nil
	}
	values := make([]float64, batch.NumRows())
	for start := 0; start < len(values); start += kernel.Lanes {
		readWide(batch, s, start, values[start:min(start+kernel.Lanes, len(values))])
	}
	for row, v := range values {
		if !usable(v) {
			values[row] = null
		}
	}
	return values
}

func readText(batch arrow.RecordBatch, s source) []string {
	if !s.found() {
		return nil
	}
	texts := make([]string, batch.NumRows())
	// Arrow's strings point into the batch's buffers, so each distinct one is copied.
	copies := map[string]string{}
	for row := range texts {
		valid := true
		column := s.in(batch, func(around arrow.Array) { valid = valid && around.IsValid(row) })
		if !valid {
			continue
		}
		text := strings.TrimFunc(textAt(column, row), isPadding)
		if _, ok := copies[text]; !ok {
			kept := strings.Clone(text)
			if copies[kept] = kept; novalue.IsLabel(text) {
				copies[kept] = ""
			}
		}
		texts[row] = copies[text]
	}
	return texts
}

// isPadding is true of what fills a string of fixed width.
func isPadding(r rune) bool { return r == 0 || unicode.IsSpace(r) }

func textAt(a arrow.Array, row int) string {
	if a.IsNull(row) || a.DataType().ID() == arrow.NULL {
		return ""
	}
	switch a := a.(type) {
	case *array.Dictionary:
		return textAt(entriesOf(a), a.GetValueIndex(row))
	case interface{ Value(int) []byte }:
		return string(a.Value(row))
	}
	return a.ValueStr(row)
}
