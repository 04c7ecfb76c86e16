package catalog

import (
	"cmp"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog/internal/columnar"
)

type openFunc func(columnar.File, memory.Allocator) (columnar.FileReader, error)

// reopening is a Parquet or IPC file that is open only while it is read.
type reopening struct {
	content content
	open    openFunc
	mem     memory.Allocator
	schema  *arrow.Schema
	rows    int64
}

func reopened(open openFunc) func(content, Options) (columnar.Reader, error) {
	return func(in content, o Options) (columnar.Reader, error) {
		if err := in.expand(); err != nil {
			return nil, err
		}
		r := &reopening{content: in, open: open, mem: cmp.Or(o.Allocator, memory.DefaultAllocator)}
		err := r.with(func(reader columnar.Reader) { r.schema, r.rows = reader.Schema(), reader.Rows() })
		return r, err
	}
}

func (r *reopening) with(use func(columnar.Reader)) error {
	stored, err := r.content.stored()
	if err != nil {
		return err
	}
	defer stored.Close()
	reader, err := r.open(stored, r.mem)
	if err != nil {
		return err
	}
	defer reader.Close()
	use(reader)
	return nil
}

func (r *reopening) Schema() *arrow.Schema { return r.schema }
func (r *reopening) Rows() int64           { return r.rows }

func (r *reopening) Batches(columns []string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		if err := r.with(func(reader columnar.Reader) { reader.Batches(columns)(yield) }); err != nil {
			yield(nil, err)
		}
	}
}
