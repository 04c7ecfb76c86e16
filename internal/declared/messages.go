package declared

import "github.com/apache/arrow-go/v18/arrow"

// Messages applies plans to a stream of small tables, and remembers those of the last schema. The zero value is ready.
//
// A range index becomes a column only if it has a name. One without is a mere position, and would give the
// first slice of a data frame other columns than the rest.
type Messages struct {
	stored *arrow.Schema
	index  rangeIndex
	named  bool
	plans  map[bool]*Plan // by whether the index is added
}

// Apply is Plan.Apply for a batch of a message with that many rows in all.
func (m *Messages) Apply(batch arrow.RecordBatch, firstRow, rows int64) (_ arrow.RecordBatch, err error) {
	if stored := batch.Schema(); stored != m.stored {
		index, found := readRange(stored)
		*m = Messages{stored, index, found && index.column() != unnamedIndex, map[bool]*Plan{}}
	}
	addIndex := m.named && m.index.length() == rows
	if m.plans[addIndex] == nil {
		if m.plans[addIndex], err = newPlan(m.stored, m.index, addIndex); err != nil {
			return nil, err
		}
	}
	return m.plans[addIndex].Apply(batch, firstRow)
}
