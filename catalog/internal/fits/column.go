package fits

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
)

// DimensionsKey is the field metadata that keeps the TDIM of an array, whose elements are read as one flat list.
const DimensionsKey = "fits.tdim"

// elementBytes has the size of each type of TFORM (FITS 4.0, table 18). Bits are counted apart.
var elementBytes = map[byte]int{'L': 1, 'X': 1, 'B': 1, 'I': 2, 'J': 4, 'K': 8, 'A': 1, 'E': 4, 'D': 8, 'C': 8, 'M': 16, 'P': 8, 'Q': 16}

// integerForm is how one Arrow integer type is stored. A TZERO only flips the top bit.
type integerForm struct {
	kind arrow.DataType
	code byte
	zero float64
}

var integerForms = []integerForm{
	{arrow.PrimitiveTypes.Uint8, 'B', 0}, {arrow.PrimitiveTypes.Int8, 'B', -1 << 7},
	{arrow.PrimitiveTypes.Int16, 'I', 0}, {arrow.PrimitiveTypes.Uint16, 'I', 1 << 15},
	{arrow.PrimitiveTypes.Int32, 'J', 0}, {arrow.PrimitiveTypes.Uint32, 'J', 1 << 31},
	{arrow.PrimitiveTypes.Int64, 'K', 0}, {arrow.PrimitiveTypes.Uint64, 'K', 1 << 63},
}

// column is one field of a binary table.
type column struct {
	field         arrow.Field
	element       arrow.DataType
	code          byte // of the elements
	descriptor    byte // 'P' or 'Q' if they lie in the heap
	repeat        int  // elements in a row; a complex number is two
	offset, width int  // in a row
	parts         int  // 2 for complex numbers
	stringBytes   int
	scale, zero   float64
	scaled        bool
	null          int64
	hasNull       bool
}

var formPattern = regexp.MustCompile(`^(\d{0,9})([PQ]?)([LXBIJKAEDCM])`)

func parseColumn(h header, n int) (*column, error) {
	key := func(root string) string { return root + strconv.Itoa(n) }
	form := formPattern.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(h[key("TFORM")])))
	if form == nil {
		return nil, fmt.Errorf("%s is %q, which is no format of a binary table", key("TFORM"), h[key("TFORM")])
	}
	c := &column{code: form[3][0], repeat: 1, parts: 1}
	if form[1] != "" {
		c.repeat, _ = strconv.Atoi(form[1])
	}
	if c.width = c.bytes(c.repeat); form[2] != "" {
		c.descriptor = form[2][0]
		c.width = c.repeat * elementBytes[c.descriptor]
	}
	if real, isComplex := map[byte]byte{'C': 'E', 'M': 'D'}[c.code]; isComplex {
		c.code, c.parts, c.repeat = real, 2, 2*c.repeat
	}
	var scaleErr, zeroErr error
	c.scale, scaleErr = h.number(key("TSCAL"), 1)
	c.zero, zeroErr = h.number(key("TZERO"), 0)
	if err := errors.Join(scaleErr, zeroErr); err != nil {
		return nil, err
	}
	if null, err := strconv.ParseInt(h[key("TNULL")], 10, 64); err == nil {
		c.null, c.hasNull = null, true
	}
	c.chooseElement()
	c.findStoredNull()

	dimensions := strings.ReplaceAll(h[key("TDIM")], " ", "")
	isList := c.repeat != 1 || c.descriptor != 0 || dimensions != ""
	if c.code == 'A' {
		first, _, several := strings.Cut(strings.Trim(dimensions, "()"), ",")
		length, _ := strconv.Atoi(first)
		if isList = several && c.descriptor == 0 && length > 0 && c.repeat%length == 0; isList {
			c.stringBytes = length
		}
	}
	kind, name := c.element, strings.TrimSpace(h[key("TTYPE")])
	if isList {
		kind = arrow.ListOf(kind)
	}
	if name == "" {
		name = key("col")
	}
	c.field = table.Field(name, kind, strings.TrimSpace(h[key("TUNIT")]), h[key("TCOMM")])
	if c.code != 'A' && strings.Contains(dimensions, ",") {
		metadata := c.field.Metadata.ToMap()
		metadata[DimensionsKey] = dimensions
		c.field.Metadata = arrow.MetadataFrom(metadata)
	}
	return c, nil
}

// astropyFill is the value that astropy gives to masked integers, cut to the width of their type.
const astropyFill = 999999

// findStoredNull corrects the TNULL of an unsigned column. By the standard it is the value as
// stored, but astropy and others give the value after TZERO, which shows in two ways.
func (c *column) findStoredNull() {
	if !c.hasNull || c.scaled || c.zero <= 0 || c.code == 'E' || c.code == 'D' {
		return
	}
	top := uint64(c.zero)
	if null := uint64(c.null); c.null >= 0 && (null >= top && null < 2*top || null == astropyFill&(2*top-1)) {
		c.null = int64(null - top)
	}
}

// bytes returns the room that n elements take.
func (c *column) bytes(n int) int {
	if c.code == 'X' {
		return (n + 7) / 8
	}
	return n * elementBytes[c.code]
}

func (c *column) chooseElement() {
	switch c.code {
	case 'L', 'X':
		c.element = arrow.FixedWidthTypes.Boolean
	case 'A':
		c.element = arrow.BinaryTypes.String
	default:
		c.element, c.scaled = arrow.PrimitiveTypes.Float64, c.scale != 1 || c.zero != 0
		if c.code == 'E' && !c.scaled {
			c.element = arrow.PrimitiveTypes.Float32
		}
		for _, form := range integerForms {
			if form.code == c.code && form.zero == c.zero && c.scale == 1 {
				c.element, c.scaled = form.kind, false
			}
		}
	}
}
