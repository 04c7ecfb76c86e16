// Package text reads and writes catalogues as CSV, TSV, space-separated text,
// SExtractor's ASCII_HEAD and ECSV.
//
// A file is read twice. The first pass only classifies cells, so that each
// column gets one type that suits its last row as well as its first.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/setting"
)

// Options settles what a file does not show by itself.
type Options struct {
	Names     []string // of all columns, for a file without a header or instead of it
	Delimiter string   // "comma", "tab", "semicolon", "pipe" or "space"; "" detects it
	Decimal   string   // "point" or "comma"; "" detects it
}

// Validate reports a value that the options do not take.
func (o Options) Validate() error {
	if o.Delimiter != "" && !slices.ContainsFunc(delimiters, func(d namedDelimiter) bool { return d.is(o.Delimiter) }) {
		return setting.Errorf("%s is %q: use comma, tab, semicolon, pipe or space", table.SettingDelimiter, o.Delimiter)
	}
	if !slices.Contains([]string{"", "point", "comma"}, o.Decimal) {
		return setting.Errorf("%s is %q: use point or comma", table.SettingDecimal, o.Decimal)
	}
	return nil
}

// Reader reads one text table. It holds no file between calls.
type Reader struct {
	open      func() (io.ReadCloser, error)
	layout    *layout
	schema    *arrow.Schema
	cells     []int // for each field of schema, its position in a row
	census    *census
	decimals  kind
	keepBlank bool
}

// Open finds the header and types of the table that open yields, from its start, at every call.
func Open(open func() (io.ReadCloser, error), options Options) (*Reader, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	r := &Reader{open: open}
	err := r.withFile(func(file io.Reader) (err error) {
		r.layout, err = findLayout(newScanner(decode(file)), options)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = r.withFile(func(file io.Reader) (err error) {
		r.census, err = takeCensus(newRows(file, r.layout))
		return err
	})
	if err != nil {
		return nil, err
	}
	r.decimals = r.census.decimalKinds(options.Decimal)
	r.settleTypes()
	return r, nil
}

func (r *Reader) withFile(use func(io.Reader) error) error {
	file, err := r.open()
	if err != nil {
		return err
	}
	return errors.Join(use(file), file.Close())
}

func (r *Reader) settleTypes() {
	// Bare delimiters are a spreadsheet's empty line, unless nothing but its
	// position can identify a row: then dropping one would shift all the others.
	r.keepBlank = true
	var fields []arrow.Field
	for i, field := range r.layout.fields {
		column := &r.census.columns[i]
		if field.Name == "" && column.kinds&^missing == 0 {
			continue
		}
		if field.Name == "" {
			field.Name = defaultName(i)
		}
		if !r.layout.typed {
			field.Type = column.dataType(r.decimals)
			r.keepBlank = r.keepBlank && field.Type.ID() == arrow.FLOAT64
		}
		fields, r.cells = append(fields, field), append(r.cells, i)
	}
	r.schema = arrow.NewSchema(fields, &r.layout.metadata)
}

// Schema returns the table's columns.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// Rows returns the number of rows.
func (r *Reader) Rows() int64 {
	if r.keepBlank {
		return r.census.filled + r.census.blank
	}
	return r.census.filled
}

// Untyped reports whether field i has no value from which to tell its type.
func (r *Reader) Untyped(i int) bool {
	return !r.layout.typed && r.census.columns[r.cells[i]].kinds&^missing == 0
}

// WhyText says which cell made field i text, or returns nil.
func (r *Reader) WhyText(i int) error {
	if r.layout.typed || r.schema.Field(i).Type.ID() != arrow.STRING {
		return nil
	}
	return r.census.columns[r.cells[i]].whyText(r.decimals)
}

// Batches yields the named columns (nil for all) in the file's order, and one
// empty batch if there are no rows. The receiver releases each batch.
func (r *Reader) Batches(columns []string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		stopped := false
		err := r.withFile(func(file io.Reader) error {
			b, err := r.newBatcher(columns)
			if err != nil {
				return err
			}
			rows := newRows(file, r.layout)
			for left := r.Rows(); ; {
				if err := b.gather(rows, left, r.keepBlank); err != nil {
					return err
				}
				batch, err := b.parse()
				if err != nil {
					return err
				}
				left -= batch.NumRows()
				if stopped = !yield(batch, nil); stopped || left == 0 {
					return nil
				}
			}
		})
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}

// batcher collects the text of a batch's rows, and then parses it a column at a time.
type batcher struct {
	schema  *arrow.Schema
	columns []batchColumn
	text    []byte
	lines   []int
}

type batchColumn struct {
	position int
	isText   bool
	parse    parser
	cells    []span
}

func (r *Reader) newBatcher(names []string) (*batcher, error) {
	schema, positions, err := table.Select(r.schema, names)
	if err != nil {
		return nil, err
	}
	b := &batcher{schema: schema}
	for i, field := range schema.Fields() {
		b.columns = append(b.columns, batchColumn{
			position: r.cells[positions[i]],
			isText:   field.Type.ID() == arrow.STRING,
			parse:    parserFor(field.Type),
		})
	}
	return b, nil
}

func (b *batcher) gather(rows *rows, left int64, keepBlank bool) error {
	b.text, b.lines = b.text[:0], b.lines[:0]
	for i := range b.columns {
		b.columns[i].cells = b.columns[i].cells[:0]
	}
	most := int(min(left, int64(table.BatchRows(16*len(b.columns)))))
	for len(b.lines) < most && len(b.text) < 2*MaxLineBytes {
		if err := rows.next(); errors.Is(err, io.EOF) {
			return errors.New("the file changed while it was being read")
		} else if err != nil {
			return err
		}
		if rows.blank && !keepBlank {
			continue
		}
		start := int32(len(b.text))
		b.text, b.lines = append(b.text, rows.text...), append(b.lines, rows.line)
		for i := range b.columns {
			column := &b.columns[i]
			at := rows.spans[column.position]
			if !rows.trimmed && at.to > at.from && (column.isText || rows.text[at.from] == ' ' || rows.text[at.to-1] == ' ') {
				at = spanOf(rows.text, bytes.TrimSpace(rows.text[at.from:at.to]))
			}
			column.cells = append(column.cells, span{start + at.from, start + at.to})
		}
	}
	return nil
}

func (b *batcher) parse() (arrow.RecordBatch, error) {
	arrays := make([]arrow.Array, len(b.columns))
	for i, column := range b.columns {
		values, row, err := column.parse(b.text, column.cells)
		if err != nil {
			at := column.cells[row]
			return nil, lineError(b.lines[row], fmt.Errorf("%q in column %q %w", excerpt(b.text[at.from:at.to]), b.schema.Field(i).Name, err))
		}
		arrays[i] = values
	}
	return array.NewRecordBatch(b.schema, arrays, int64(len(b.lines))), nil
}
