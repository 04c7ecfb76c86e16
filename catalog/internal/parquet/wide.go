package parquet

import (
	"bufio"
	"cmp"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/internal/table"
)

// Reading columns side by side takes several times their pages in memory: gigabytes for a thousand
// columns. Above wideBytes of pages, a row group goes through a temporary file, a slab of columns at a time.
const (
	usualPage = 1 << 20
	wideBytes = 32 << 20
	slabBytes = 8 << 20
)

// slabs divides fields into the runs that are read together.
func (r *reader) slabs(fields []int) [][]int {
	var slabs [][]int
	var total, filled int64
	for _, field := range fields {
		var pages int64
		for leaf := range r.leaves(field) {
			var largest int64
			for _, group := range r.file.MetaData().RowGroups {
				largest = max(largest, group.Columns[leaf].MetaData.TotalUncompressedSize)
			}
			pages += min(largest, usualPage)
		}
		if total, filled = total+pages, filled+pages; slabs == nil || filled > slabBytes {
			slabs, filled = append(slabs, nil), pages
		}
		slabs[len(slabs)-1] = append(slabs[len(slabs)-1], field)
	}
	if total <= wideBytes {
		return [][]int{fields}
	}
	return slabs
}

// scanWide is scan for one row group, by way of a temporary file.
func (r *reader) scanWide(schema *arrow.Schema, slabs [][]int, group int, step int64, use func(arrow.RecordBatch) error) error {
	scratch, err := table.NewScratch("")
	if err != nil {
		return err
	}
	defer scratch.Close()
	readers, start := make([]*ipc.Reader, len(slabs)), int64(0)
	for i, fields := range slabs {
		end, err := r.spool(scratch, fields, group, step)
		if err != nil {
			return err
		}
		stored := bufio.NewReader(io.NewSectionReader(scratch, start, end-start))
		if readers[i], err = ipc.NewReader(stored, ipc.WithAllocator(r.budget.Allocator)); err != nil {
			return err
		}
		defer readers[i].Release()
		start = end
	}
	for left := r.file.MetaData().RowGroups[group].NumRows; left > 0; left -= step {
		var columns []arrow.Array
		for _, slab := range readers {
			if !slab.Next() {
				return cmp.Or(slab.Err(), io.ErrUnexpectedEOF)
			}
			columns = append(columns, slab.RecordBatch().Columns()...)
		}
		if err := use(array.NewRecordBatch(schema, columns, min(step, left))); err != nil {
			return err
		}
	}
	return nil
}

// spool appends some fields of a row group to a file as an IPC stream, and returns where that ends.
func (r *reader) spool(to io.WriteSeeker, indices []int, group int, step int64) (end int64, err error) {
	var fields []arrow.Field
	for _, i := range indices {
		fields = append(fields, r.schema.Field(i))
	}
	schema := arrow.NewSchema(fields, nil)
	buffered := bufio.NewWriterSize(to, columnar.WriteBuffer)
	stream := ipc.NewWriter(buffered, ipc.WithSchema(schema))
	err = r.scan(schema, indices, []int{group}, step, func(batch arrow.RecordBatch) error {
		defer batch.Release()
		return stream.Write(batch)
	})
	if err := cmp.Or(err, stream.Close(), buffered.Flush()); err != nil {
		return 0, err
	}
	return to.Seek(0, io.SeekCurrent)
}
