package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/setting"
)

// source is a column, or one element of a vector column. The zero source is none.
type source struct {
	// name is for people: the column's, with the element if there is one.
	name   string
	column int // among the names of its columns
	// member is nil unless the column is a field of a struct.
	member *member
	// element is −1 for a scalar column.
	element int
	// width is the length that the vector must have, or 0 for any.
	width int
}

func (s source) found() bool { return s.name != "" }

// columns finds a schema's columns by name, forgiving letter case and spaces.
type columns struct {
	schema *arrow.Schema
	names  []string // without surrounding spaces: the schema's, and then the members'
	folded map[string][]int

	members []member
	structs []string // by their full names
	scope   string
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func indexColumns(s *arrow.Schema) *columns {
	c := &columns{schema: s, names: make([]string, s.NumFields())}
	for i := range s.NumFields() {
		c.names[i] = strings.TrimSpace(s.Field(i).Name)
		c.addMembers(c.names[i], member{field: s.Field(i), column: i})
	}
	c.index()
	return c
}

func (c *columns) index() {
	c.folded = make(map[string][]int, len(c.names))
	for i, name := range c.names {
		key := fold(name)
		c.folded[key] = append(c.folded[key], i)
	}
}

// like returns the columns of this name in any letter case.
func (c *columns) like(name string) []int { return c.folded[fold(name)] }

func (c *columns) where(candidates []int, keep func(name string) bool) []int {
	return slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return !keep(c.names[i]) })
}

// one chooses among the columns that could be name: the only one, or the only
// one spelt exactly so. With no candidate it returns the zero source.
func (c *columns) one(name string, candidates []int) (source, error) {
	name = strings.TrimSpace(name)
	if exact := c.where(candidates, func(n string) bool { return n == name }); len(exact) > 0 {
		candidates = exact
	}
	switch len(candidates) {
	case 0:
		return source{}, nil
	case 1:
		return source{name: c.names[candidates[0]], column: candidates[0], member: c.memberAt(candidates[0]), element: -1}, nil
	}
	return source{}, fmt.Errorf("columns %d (%q) and %d (%q) could both be %q: rename or remove one",
		candidates[0]+1, c.names[candidates[0]], candidates[1]+1, c.names[candidates[1]], name)
}

// find looks for a column NAME or an element NAME[i].
func (c *columns) find(name string) (source, error) {
	name = c.local(name)
	if candidates := c.like(name); len(candidates) > 0 {
		return c.one(name, candidates)
	}
	open := strings.LastIndexByte(name, '[')
	if open < 0 || !strings.HasSuffix(name, "]") {
		return source{}, nil
	}
	element, err := strconv.ParseUint(name[open+1:len(name)-1], 10, 16)
	if err != nil {
		return source{}, fmt.Errorf("%q: an element is written NAME[i], counting from 0", name)
	}
	return c.findElement(name[:open], int(element), 0)
}

func (c *columns) findElement(name string, element, width int) (source, error) {
	name = c.local(name)
	s, err := c.one(name, c.like(name))
	if s.found() {
		s.name, s.element, s.width = fmt.Sprintf("%s[%d]", s.name, element), element, width
	}
	return s, err
}

// require finds a column that a setting names.
func (c *columns) require(by setting.Name, name string) (source, error) {
	s, err := c.find(name)
	if err == nil && !s.found() {
		err = c.absent(by, name)
	}
	return s, err
}

func (c *columns) absent(by setting.Name, name string) error {
	return setting.Errorf("%s: there is no column %q%s", by, name, c.hint(name))
}

// hint suggests a column for a name that is absent, or else lists them.
func (c *columns) hint(name string) string {
	if hint := suggest.Hint(name, c.names); hint != "" {
		return hint
	}
	return " among " + c.listing()
}

func (c *columns) listing() string {
	const most = 30
	if len(c.names) > most {
		return fmt.Sprintf("%.60q and %d more", c.names[:most], len(c.names)-most)
	}
	return fmt.Sprintf("%.60q", c.names)
}

func (c *columns) isVector(s source) bool {
	_, ok := c.field(s).Type.(arrow.ListLikeType)
	return ok
}

// unitText returns the unit that the file states for a column, or "".
func (c *columns) unitText(s source) string {
	if !s.found() {
		return ""
	}
	text, _ := c.field(s).Metadata.GetValue(FieldUnit)
	return strings.Trim(text, " -")
}

// checkNumeric reports a source whose type readNumbers cannot read.
func (c *columns) checkNumeric(s source) error {
	if !s.found() {
		return nil
	}
	name, t := c.names[s.column], c.field(s).Type
	list, isList := t.(arrow.ListLikeType)
	fixed, isFixed := t.(*arrow.FixedSizeListType)
	switch {
	case t.ID() == arrow.NULL:
	case isList && s.element < 0:
		return fmt.Errorf("column %q is a vector: name one element, as in '%s[0]'", name, name)
	case !isList && s.element >= 0:
		return fmt.Errorf("column %q is not a vector: a pattern for one column a band needs {band} in it", name)
	case isFixed && (int(fixed.Len()) <= s.element || s.width > 0 && int(fixed.Len()) != s.width):
		return setting.Errorf("column %q has %d elements, which do not match the bands: name each band's, counting from 0, as in %s", name, fixed.Len(), settingBandColumns.To("BAND="+name+"[0]"))
	case isList:
		t = list.Elem()
	}
	if !holdsNumbers(t) {
		return &NotNumericError{name, fmt.Errorf("column %q has type %s, which does not hold numbers", name, t)}
	}
	return nil
}

func expand(pattern, band string) string { return strings.ReplaceAll(pattern, placeholder, band) }

// bandIn returns the text that stands for {band} in a name that fits pattern.
func bandIn(name, pattern string) (string, bool) {
	before, after, ok := strings.Cut(strings.TrimSpace(pattern), placeholder)
	end := len(name) - len(after)
	if !ok || end <= len(before) || !strings.EqualFold(name[:len(before)], before) || !strings.EqualFold(name[end:], after) {
		return "", false
	}
	return name[len(before):end], true
}

// findBand finds a band's column by a pattern with {band}. When the file or the
// model has both U and u, strict keeps one from being taken for the other.
func (c *columns) findBand(pattern, band string, strict bool) (source, error) {
	pattern = c.local(pattern)
	name := expand(pattern, band)
	candidates := c.like(name)
	if len(candidates) == 0 {
		return c.find(name)
	}
	sameCase := c.where(candidates, func(n string) bool { written, _ := bandIn(n, pattern); return written == band })
	if strict || len(sameCase) > 0 {
		candidates = sameCase
	}
	return c.one(name, candidates)
}
