package schema

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/setting"
)

const settingIDColumn setting.Name = "IDColumn"

var idSpellings = []string{"objid", "objectid", "object_id", "obj_id", "source_id", "coadd_object_id", "ls_id", "targetid", "number"}

// ErrNoID is wrapped by the error for a catalogue in which nothing looks like an id.
var ErrNoID = errors.New("there is no id column")

// FindID returns the column that names the objects: named if that is not "", or else the one that
// is translated to id, or id, or the only one with a customary name such as objID.
func FindID(s *arrow.Schema, named string, l Layout, o Options) (string, error) {
	c := indexColumns(s)
	if named == "" {
		named = translationFor(l, o).column(c, ColumnID)
	}
	id, err := c.findLabel(settingIDColumn, named, ColumnID)
	if err == nil && !id.found() {
		id, err = c.guessID()
	}
	if err != nil {
		return "", err
	}
	field := s.Field(id.outer())
	if _, nested := field.Type.(arrow.NestedType); nested {
		return "", setting.Errorf("column %q has type %s, which is no id: name one of numbers or text with %s", field.Name, field.Type, settingIDColumn)
	}
	return field.Name, nil
}

func (c *columns) guessID() (source, error) {
	var names []string
	for _, spelling := range idSpellings {
		for _, i := range c.like(spelling) {
			names = append(names, c.names[i])
		}
	}
	switch len(names) {
	case 0:
		return source{}, setting.Errorf("%w among %s: name it with %s", ErrNoID, c.listing(), settingIDColumn)
	case 1:
		return c.find(names[0])
	}
	return source{}, setting.Errorf("%d columns could be the id: choose one with %v", len(names), oneOf(settingIDColumn, names))
}

// IDAt returns a row's id as text, with all its digits and no padding, or "" for a null.
func IDAt(column arrow.Array, row int) string {
	if column.IsValid(row) {
		switch a := column.(type) {
		case *array.Dictionary:
			return IDAt(entriesOf(a), a.GetValueIndex(row))
		case *array.Float64:
			return floatID(a.Value(row), 64)
		case *array.Float32:
			return floatID(float64(a.Value(row)), 32)
		}
	}
	return strings.TrimFunc(textAt(column, row), isPadding)
}

// floatID writes a whole number exactly, so that one which has lost digits passes for no other.
func floatID(v float64, bits int) string {
	if v == float64(int64(v)) {
		return strconv.FormatInt(int64(v), 10)
	}
	return strconv.FormatFloat(v, 'f', -1, bits)
}

var wholeNumber = regexp.MustCompile(`^\+?(-?)0*(\d+)(?:\.0*)?$`)

// TypedID returns an id that was typed as [IDAt] would give it from a column of this type:
// among numbers, 007 and 7.0 are 7.
func TypedID(id string, t arrow.DataType) string {
	id = strings.TrimSpace(id)
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	if arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID()) {
		return wholeNumber.ReplaceAllString(id, "$1$2")
	}
	return id
}
