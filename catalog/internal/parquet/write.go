package parquet

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"io"
	"io/fs"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/internal/declared"
	"github.com/photoz/photoz/internal/ipcguard"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/setting"
)

const (
	rowGroupBytes = 24 << 20 // of values, which are held until their group is complete
)

var (
	writerProperties = parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy),
		parquet.WithDictionaryDefault(false),
		parquet.WithDataPageSize(pageBytes),
		parquet.WithMaxRowGroupLength(1<<62),
	)
	arrowProperties = pqarrow.DefaultWriterProps()
)

// writer encodes numbers, strings and lists of numbers itself, at little more than the cost of a copy.
// The library writes the other columns of each row group to a file in memory, whose chunks are copied over.
type writer struct {
	columnar.Adapter
	out      *sink
	template *metadata.FileMetaData // the footer of this file without rows
	chunks   []*chunk               // by column; nil for one of the others
	footer   *declared.Footer

	others       *arrow.Schema
	othersWriter *pqarrow.FileWriter
	othersFile   bytes.Buffer

	groupLimit            int64
	groupRows, groupBytes int64
	rows                  int64
	groups                int
	described             compact // finished row groups, serialised so that they stay small
}

// NewWriter writes Parquet, merging batches into row groups. The Arrow schema is stored with its
// metadata, so readers restore types, units and descriptions.
func NewWriter(w io.Writer, schema *arrow.Schema) (_ columnar.Writer, err error) {
	defer ipcguard.Recover(&err)
	pw := &writer{
		Adapter:    columnar.NewAdapter(schema, plain.ParquetSchema),
		groupLimit: rowGroupBytes,
		described:  newCompact(),
	}
	var stored, others []arrow.Field
	for _, f := range pw.Schema.Fields() {
		c := newChunk(f)
		f.Type = plain.WithoutDurations(f.Type)
		stored = append(stored, f)
		if pw.chunks = append(pw.chunks, c); c != nil {
			continue
		}
		if _, err := pqarrow.ToParquet(arrow.NewSchema([]arrow.Field{f}, nil), writerProperties, arrowProperties); err != nil {
			return nil, setting.Errorf("column %q is %s, which Parquet cannot hold; leave it out with %s, or write Arrow", f.Name, f.Type, table.SettingKeep)
		}
		others = append(others, f)
	}
	pw.others, pw.footer = arrow.NewSchema(others, nil), declared.NewFooter(pw.Schema)
	if pw.template, err = emptyFooter(stored, pw.Schema); err != nil {
		return nil, err
	}
	pw.takeBuffers(w)
	pw.out.write([]byte(Magic))
	return pw, nil
}

// emptyFooter describes columns that are stored as given, and that readers restore to schema.
func emptyFooter(stored []arrow.Field, schema *arrow.Schema) (*metadata.FileMetaData, error) {
	var message bytes.Buffer
	payload := ipc.GetSchemaPayload(schema, memory.DefaultAllocator)
	defer payload.Release()
	if _, err := payload.WritePayload(&message); err != nil {
		return nil, err
	}
	pairs := schema.Metadata().ToMap()
	pairs[storedSchemaKey] = base64.StdEncoding.EncodeToString(message.Bytes())
	all := arrow.MetadataFrom(pairs)
	empty, err := pqarrow.NewFileWriter(arrow.NewSchema(stored, &all), io.Discard, writerProperties, arrowProperties)
	if err != nil {
		return nil, err
	}
	return empty.FileMetadata()
}

func (w *writer) Write(batch arrow.RecordBatch) (err error) {
	defer ipcguard.Recover(&err)
	if w.out == nil {
		return fs.ErrClosed
	}
	if batch, err = w.Adapt(batch); err != nil {
		return err
	}
	defer batch.Release()
	w.footer.Observe(batch)
	rows := int(batch.NumRows())
	step := int(columnar.RowsWithin(int64(rows), plain.Size(batch, 0, rows)))
	for start := 0; start < rows && err == nil; start += step {
		if err = w.add(batch, start, min(rows, start+step)); err == nil && w.groupBytes >= w.groupLimit {
			err = w.flushGroup()
		}
	}
	return err
}

func (w *writer) add(batch arrow.RecordBatch, start, end int) (err error) {
	w.groupRows += int64(end - start)
	w.groupBytes += plain.Size(batch, start, end)
	var others []arrow.Array
	for i, column := range batch.Columns() {
		if c := w.chunks[i]; c != nil {
			c.add(column, start, end)
			continue
		}
		slice := array.NewSlice(column, int64(start), int64(end))
		defer slice.Release()
		stored := plain.Array(slice, w.others.Field(len(others)).Type, memory.DefaultAllocator)
		defer stored.Release()
		others = append(others, stored)
	}
	if others == nil {
		return nil
	}
	if w.othersWriter == nil {
		if w.othersWriter, err = pqarrow.NewFileWriter(w.others, &w.othersFile, writerProperties, arrowProperties); err != nil {
			return err
		}
	}
	rest := array.NewRecordBatch(w.others, others, int64(end-start))
	defer rest.Release()
	return w.othersWriter.WriteBuffered(rest)
}

func (w *writer) flushGroup() (err error) {
	var others *metadata.FileMetaData
	if w.othersWriter != nil {
		if err := w.othersWriter.Close(); err != nil {
			return err
		}
		if others, err = w.othersWriter.FileMetadata(); err != nil {
			return err
		}
	}
	d, columns := w.described, w.template.Schema
	d.structure(func() { // RowGroup
		start, unpacked := w.out.offset, int64(0)
		d.list(1, thrift.STRUCT, columns.NumColumns())
		field, copied := -1, 0
		for leaf := range columns.NumColumns() {
			if leaf == 0 || columns.ColumnRoot(leaf) != columns.ColumnRoot(leaf-1) {
				field++
			}
			if c := w.chunks[field]; c != nil {
				unpacked += c.flush(w.out, columns.Column(leaf), d)
			} else {
				unpacked += w.copyChunk(others, copied)
				copied++
			}
		}
		d.i64(2, unpacked)
		d.i64(3, w.groupRows)
		d.i64(5, start)
		d.i64(6, w.out.offset-start)
	})
	w.rows += w.groupRows
	w.groups++
	w.groupRows, w.groupBytes, w.othersWriter = 0, 0, nil
	w.othersFile.Reset()
	return w.out.err
}

// copyChunk moves a column chunk that the library wrote into the file, and returns its unpacked size.
func (w *writer) copyChunk(from *metadata.FileMetaData, leaf int) int64 {
	column := from.RowGroups[0].Columns[leaf]
	m := column.MetaData
	data := w.othersFile.Bytes()[m.DataPageOffset:][:m.TotalCompressedSize] // there is no dictionary page
	column.FileOffset, m.DataPageOffset = 0, w.out.offset
	w.out.write(data)
	w.described.generated(column)
	return m.TotalUncompressedSize
}

func (w *writer) Close() (err error) {
	defer ipcguard.Recover(&err)
	if w.out == nil {
		return fs.ErrClosed
	}
	if w.groupRows > 0 {
		if err := w.flushGroup(); err != nil {
			return err
		}
	}
	measured, err := emptyFooter(nil, w.footer.Schema())
	if err != nil {
		return err
	}
	f, t := newCompact(), w.template.FileMetaData
	f.structure(func() { // FileMetaData
		f.i32(1, int(t.Version))
		generatedList(f, 2, t.Schema)
		f.i64(3, w.rows)
		f.list(4, thrift.STRUCT, w.groups)
		f.Write(w.described.Bytes())
		generatedList(f, 5, measured.FileMetaData.KeyValueMetadata)
		f.binary(6, t.GetCreatedBy())
		generatedList(f, 7, t.ColumnOrders)
	})
	w.out.write(f.Bytes())
	w.out.write(append(binary.LittleEndian.AppendUint32(nil, uint32(f.Len())), Magic...))
	if err := w.out.out.Flush(); err != nil {
		return err
	}
	w.leaveBuffers()
	return nil
}

// sink is the file being written, with scratch space for its pages. Its first error sticks.
type sink struct {
	out    *bufio.Writer
	offset int64
	err    error

	header         compact
	levels, packed []byte
}

func (s *sink) write(data []byte) {
	s.offset += int64(len(data))
	_, s.err = s.out.Write(data)
}
