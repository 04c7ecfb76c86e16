package declared

import (
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// Stored is a table as it lies in a file. It can be read any number of times.
type Stored interface {
	Schema() *arrow.Schema
	// Rows returns the number of rows, or UnknownRows.
	Rows() int64
	// Batches yields the named columns (nil for all) in the file's order. The receiver releases each batch.
	Batches(columns []string) iter.Seq2[arrow.RecordBatch, error]
}

// Table is a stored table as its writer meant it.
type Table struct {
	Stored
	plan     *Plan // nil if there is nothing to do, so that a data set of many files holds no schema for each
	index    rangeIndex
	hasRange bool
}

// Open reads what the writer of a table declared.
func Open(stored Stored) (*Table, error) {
	schema, rows := stored.Schema(), stored.Rows()
	if index, found := readRange(schema); found && !index.isDefault() && rows == UnknownRows {
		var err error
		if rows, err = countRows(stored); err != nil {
			return nil, err
		}
	} else if found && rows == UnknownRows {
		rows = index.length()
	}
	t := &Table{Stored: stored}
	t.index, t.hasRange = findRange(schema, rows)
	return t, t.replan(t.hasRange && !t.index.isDefault())
}

func countRows(stored Stored) (rows int64, err error) {
	for batch, err := range stored.Batches(nil) {
		if err != nil {
			return 0, err
		}
		rows += batch.NumRows()
		batch.Release()
	}
	return rows, nil
}

func (t *Table) replan(addIndex bool) (err error) {
	if t.plan, err = newPlan(t.Stored.Schema(), t.index, addIndex); err == nil && t.plan.schema == t.plan.stored {
		t.plan = nil
	}
	return err
}

// Align gives tables that are read as one the same columns, where only an unnamed pandas index sets them apart.
// The first slice of a data frame has the default index, and the others do not.
func Align(tables []*Table) error {
	hasColumn := func(t *Table) bool { return t.Schema().HasField(unnamedIndex) }
	hasRange := func(t *Table) bool { return t.hasRange && t.index.column() == unnamedIndex }
	if !slices.ContainsFunc(tables, hasColumn) {
		return nil
	}
	inAll := !slices.ContainsFunc(tables, func(t *Table) bool { return !hasColumn(t) && !hasRange(t) })
	for _, t := range tables {
		if hasRange(t) && hasColumn(t) != inAll {
			if err := t.replan(inAll); err != nil {
				return err
			}
		}
	}
	return nil
}

// Schema returns the columns as the writer meant them.
func (t *Table) Schema() *arrow.Schema {
	if t.plan == nil {
		return t.Stored.Schema()
	}
	return t.plan.schema
}

// Batches yields the named columns of Schema (nil for all), in its order. The receiver releases each batch.
func (t *Table) Batches(columns []string) iter.Seq2[arrow.RecordBatch, error] {
	if t.plan == nil {
		return t.Stored.Batches(columns)
	}
	return func(yield func(arrow.RecordBatch, error) bool) {
		plan, err := t.plan.narrow(columns)
		if err != nil {
			yield(nil, err)
			return
		}
		var row int64
		for batch, err := range t.Stored.Batches(t.plan.StoredColumns(columns)) {
			if err != nil {
				yield(nil, err)
				return
			}
			meant, err := plan.Apply(batch, row)
			row += batch.NumRows()
			batch.Release()
			if !yield(meant, err) || err != nil {
				return
			}
		}
	}
}
