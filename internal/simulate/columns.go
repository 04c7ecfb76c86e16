package simulate

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/schema"
)

// The columns beside the native ones, for use as extra inputs.
const (
	ColumnR50         = "r50"
	ColumnR90         = "r90"
	ColumnPointSource = "point_source"
)

func newSchema(bands []string, system schema.MagSystem, classes bool) *arrow.Schema {
	float := func(name, unit string) arrow.Field {
		f := arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float32, Nullable: true}
		if unit != "" {
			f.Metadata = arrow.NewMetadata([]string{"unit"}, []string{unit})
		}
		return f
	}
	text := func(name string) arrow.Field {
		return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
	}
	fields := []arrow.Field{{Name: schema.ColumnID, Type: arrow.PrimitiveTypes.Int64, Nullable: true}}
	for _, b := range bands {
		fields = append(fields, float(schema.MagColumn(b), "mag"), float(schema.MagErrColumn(b), "mag"))
	}
	fields = append(fields, float(schema.ColumnZSpec, ""), text(schema.ColumnSEDTrue), float(ColumnR50, "arcsec"), float(ColumnR90, "arcsec"))
	if classes {
		fields = append(fields, float(ColumnPointSource, ""), text(schema.ColumnClass))
	}
	metadata := arrow.NewMetadata([]string{schema.MetaMagSystem}, []string{string(system)})
	return arrow.NewSchema(fields, &metadata)
}

var classNames = [...]string{
	schema.ClassGalaxy: schema.ClassGalaxy.String(), schema.ClassQuasar: schema.ClassQuasar.String(), schema.ClassStar: schema.ClassStar.String(),
}

// columns gathers the rows of one batch.
type columns struct {
	id                 []int64
	mag, magErr        [][]float32
	z, r50, r90, point []float32
	sedType, class     []string
	galaxy             []bool
}

func newColumns(bands, rows int) *columns {
	floats := func() []float32 { return make([]float32, rows) }
	c := &columns{
		id: make([]int64, rows), z: floats(), r50: floats(), r90: floats(), point: floats(),
		sedType: make([]string, rows), class: make([]string, rows), galaxy: make([]bool, rows),
	}
	for range bands {
		c.mag, c.magErr = append(c.mag, floats()), append(c.magErr, floats())
	}
	return c
}

func (c *columns) set(row, id int, o *object, r50, r90 float64, point bool) {
	c.id[row], c.z[row], c.sedType[row] = int64(id), float32(o.z), o.sedType
	c.r50[row], c.r90[row], c.point[row] = float32(r50), float32(r90), 0
	if point {
		c.point[row] = 1
	}
	c.galaxy[row], c.class[row] = o.class == schema.ClassGalaxy, classNames[o.class]
}

// batch copies the first n rows, in the order of newSchema.
func (c *columns) batch(mem memory.Allocator, s *arrow.Schema, n int) arrow.RecordBatch {
	b := array.NewRecordBuilder(mem, s)
	defer b.Release()
	rest := b.Fields()
	next := func() (field array.Builder) {
		field, rest = rest[0], rest[1:]
		return field
	}
	floats := func(columns ...[]float32) {
		for _, values := range columns {
			next().(*array.Float32Builder).AppendValues(values[:n], nil)
		}
	}
	next().(*array.Int64Builder).AppendValues(c.id[:n], nil)
	for band := range c.mag {
		floats(c.mag[band], c.magErr[band])
	}
	floats(c.z)
	next().(*array.StringBuilder).AppendValues(c.sedType[:n], c.galaxy[:n])
	floats(c.r50, c.r90)
	if len(rest) > 0 {
		floats(c.point)
		next().(*array.StringBuilder).AppendValues(c.class[:n], nil)
	}
	return b.NewRecordBatch()
}
