package fits

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/table"
)

// plan gathers what a column's values demand, and then fixes how it is stored.
type plan struct {
	field   arrow.Field
	name    string // for TTYPE
	element arrow.DataType
	isList  bool

	hasNull           bool
	lowest, highest   int64 // of integers, as appendIntegers gives them
	shortest, longest int   // of strings, and of lists that are not null
	elements          int64 // in all lists, or bytes in all strings

	code          byte
	zero          float64
	null          int64 // stored
	inHeap        bool
	offset, width int   // in a row
	heapAt        int64 // where the next list goes

	integers []int64
	packed   []byte
}

func formOf(kind arrow.DataType) (integerForm, bool) {
	i := slices.IndexFunc(integerForms, func(form integerForm) bool { return form.kind.ID() == kind.ID() })
	return integerForms[max(i, 0)], i >= 0
}

func newPlan(field arrow.Field, name string) (*plan, error) {
	p := &plan{field: field, name: name, element: field.Type, lowest: math.MaxInt64, highest: math.MinInt64, shortest: math.MaxInt}
	if list, ok := field.Type.(*arrow.ListType); ok {
		p.element, p.isList = list.Elem(), true
	}
	p.code = map[arrow.Type]byte{arrow.BOOL: 'L', arrow.FLOAT32: 'E', arrow.FLOAT64: 'D', arrow.STRING: 'A'}[p.element.ID()]
	if form, ok := formOf(p.element); ok {
		p.code, p.zero = form.code, form.zero
	}
	if p.code == 0 || p.code == 'A' && p.isList {
		return nil, fmt.Errorf("column %q has type %s, which FITS cannot hold", field.Name, field.Type)
	}
	return p, nil
}

// listed returns the elements that a slice of lists covers, and the position
// of the first in lists.ListValues. The caller releases them.
func listed(lists *array.List) (arrow.Array, int64) {
	var first, end int64
	if lists.Len() > 0 {
		first, _ = lists.ValueOffsets(0)
		_, end = lists.ValueOffsets(lists.Len() - 1)
	}
	return array.NewSlice(lists.ListValues(), first, end), first
}

func (p *plan) observe(values arrow.Array) {
	p.hasNull = p.hasNull || values.NullN() > 0
	switch values := values.(type) {
	case *array.String:
		for i := range values.Len() {
			if values.IsValid(i) {
				p.longest = max(p.longest, values.ValueLen(i))
				p.elements += int64(values.ValueLen(i))
			}
		}
	case *array.List:
		for i := range values.Len() {
			if from, to := values.ValueOffsets(i); values.IsValid(i) {
				p.shortest, p.longest = min(p.shortest, int(to-from)), max(p.longest, int(to-from))
				p.elements += to - from
			}
		}
		elements, _ := listed(values)
		defer elements.Release()
		p.observe(elements)
	default:
		p.integers = appendIntegers(p.integers[:0], values)
		for i, value := range p.integers {
			if (value < p.lowest || value > p.highest) && values.IsValid(i) {
				p.lowest, p.highest = min(p.lowest, value), max(p.highest, value)
			}
		}
	}
}

func (p *plan) settle(offset int, heapAt, rows int64) error {
	if arrow.IsInteger(p.element.ID()) && p.hasNull {
		if err := p.chooseNull(); err != nil {
			return err
		}
	}
	p.offset, p.heapAt = offset, heapAt
	p.inHeap = p.isList && p.shortest != math.MaxInt && (p.shortest < p.longest || p.longest == 0) || p.wastesRoom(rows)
	if p.isTextInHeap() {
		p.code = 'B' // for an array of n characters in the heap, astropy takes 4n² bytes of memory
	}
	p.longest = max(p.longest, 1)
	if p.width = p.longest * elementBytes[p.code]; p.inHeap {
		p.width = elementBytes['Q']
	}
	return nil
}

func (p *plan) isTextInHeap() bool { return p.inHeap && !p.isList }

// Cells of one width suit other readers best, so only a column that passes all of these limits goes to the heap to save room.
const (
	wideString  = 256      // bytes; above any name or label
	wideVector  = 32 << 10 // bytes; above any p(z)
	largeColumn = 4 << 20  // bytes
	wasteFactor = 4        // the column's size over what it would take in the heap
)

// wastesRoom reports whether a few long values would make every row far wider than the rest need.
func (p *plan) wastesRoom(rows int64) bool {
	size, wide := int64(elementBytes[p.code]), int64(wideString)
	if p.isList {
		wide = wideVector
	}
	width := int64(p.longest) * size
	return width > wide && width*rows > max(largeColumn, wasteFactor*(p.elements*size+rows*int64(elementBytes['Q'])))
}

// chooseNull finds a value for TNULL that no row has. Readers disagree on whether
// TZERO applies to it, so a wider signed type is taken where there is one.
func (p *plan) chooseNull() error {
	beyondInt64 := p.element.ID() == arrow.UINT64 && p.lowest < 0
	for _, code := range []byte("IJK") {
		if elementBytes[code] < elementBytes[p.code] {
			continue
		}
		least := int64(-1) << (8*elementBytes[code] - 1)
		most := ^least
		if p.lowest < least || p.highest > most || p.lowest == least && p.highest == most {
			continue
		}
		if p.code, p.null = code, least; p.lowest == least {
			p.null = most
		}
		if beyondInt64 {
			p.null ^= least // TZERO stays, and flips the top bit
		} else {
			p.zero = 0
		}
		return nil
	}
	return fmt.Errorf("column %q has nulls, and values that leave FITS none to mark them with: write Parquet", p.field.Name)
}

func (p *plan) heapBytes() int64 {
	if !p.inHeap {
		return 0
	}
	return p.elements * int64(elementBytes[p.code])
}

func (p *plan) declare(h *cards, n int) {
	key := func(root string) string { return root + strconv.Itoa(n) }
	h.text(key("TTYPE"), p.name)
	switch {
	case p.inHeap:
		h.text(key("TFORM"), fmt.Sprintf("Q%c(%d)", p.code, p.longest))
	case p.isList || p.code == 'A':
		h.text(key("TFORM"), fmt.Sprintf("%d%c", p.longest, p.code))
	default:
		h.text(key("TFORM"), string(p.code))
	}
	if p.isList && !p.inHeap {
		h.text(key("TDIM"), p.dimensions())
	}
	if p.zero != 0 {
		h.value(key("TZERO"), strconv.FormatFloat(p.zero, 'f', 0, 64))
	}
	if arrow.IsInteger(p.element.ID()) && p.hasNull {
		h.value(key("TNULL"), p.null)
	}
	h.text(key("TUNIT"), table.Value(p.field.Metadata, table.UnitKey))
	h.text(key("TCOMM"), table.Value(p.field.Metadata, table.DescriptionKey))
}

// dimensions returns the shape that a vector was read with, or what tells a vector of one from a scalar.
func (p *plan) dimensions() string {
	shape, size := table.Value(p.field.Metadata, DimensionsKey), 1
	for length := range strings.SplitSeq(strings.Trim(shape, "()"), ",") {
		n, _ := strconv.Atoi(length)
		size *= n
	}
	switch p.longest {
	case size:
		return shape
	case 1:
		return "(1)"
	}
	return ""
}
