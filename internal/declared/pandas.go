package declared

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
)

const (
	pandasKey = "pandas"
	// unnamedIndex is the column in which pyarrow stores an index without a name.
	unnamedIndex = "__index_level_0__"
)

// rangeIndex is a pandas RangeIndex, which is stored as these numbers alone.
type rangeIndex struct {
	Kind              string
	Name              json.RawMessage // any Python value
	Start, Stop, Step int64
}

// readRange returns the range that a schema declares as its index, unless a column has its name.
func readRange(schema *arrow.Schema) (rangeIndex, bool) {
	var frame struct {
		Index []rangeIndex `json:"index_columns"`
	}
	// An index that is a column is a string here, and fails too.
	if err := json.Unmarshal([]byte(table.Value(schema.Metadata(), pandasKey)), &frame); err != nil || len(frame.Index) != 1 {
		return rangeIndex{}, false
	}
	index := frame.Index[0]
	return index, index.Kind == "range" && index.Step != 0 && !schema.HasField(index.column())
}

// findRange is readRange for a table of known length. Like pyarrow, it ignores a range of another
// length, which is left over from a table that has since been cut or filtered.
func findRange(schema *arrow.Schema, rows int64) (rangeIndex, bool) {
	if rows == UnknownRows {
		return rangeIndex{}, false
	}
	index, found := readRange(schema)
	return index, found && index.length() == rows
}

func (r rangeIndex) length() int64 {
	if r.Step > 0 {
		return max(0, (r.Stop-r.Start+r.Step-1)/r.Step)
	}
	return max(0, (r.Stop-r.Start+r.Step+1)/r.Step)
}

func (r rangeIndex) column() string {
	var name string
	if len(r.Name) > 0 && json.Unmarshal(r.Name, &name) != nil {
		return string(r.Name)
	}
	return cmp.Or(name, unnamedIndex)
}

// isDefault reports whether this is the index that pandas gives to a frame without one.
func (r rangeIndex) isDefault() bool {
	return r.Start == 0 && r.Step == 1 && r.column() == unnamedIndex
}

func (r rangeIndex) values(firstRow, rows int64) arrow.Array {
	values := make([]int64, rows)
	for i := range values {
		values[i] = r.Start + (firstRow+int64(i))*r.Step
	}
	return table.Numbers(arrow.PrimitiveTypes.Int64, values, table.Nulls{})
}

// editPandas returns pandas' metadata with its lists of index levels and of columns changed, or "" if it is damaged.
func editPandas(document string, edit func(index, columns []json.RawMessage) (newIndex, newColumns []json.RawMessage)) string {
	var frame map[string]json.RawMessage
	var index, columns []json.RawMessage
	if json.Unmarshal([]byte(document), &frame) != nil || json.Unmarshal(frame["index_columns"], &index) != nil ||
		json.Unmarshal(frame["columns"], &columns) != nil {
		return ""
	}
	index, columns = edit(index, columns)
	frame["index_columns"], frame["columns"] = marshal(index), marshal(columns)
	return string(marshal(frame))
}

// marshal is for values that were just read from JSON, and so cannot fail.
func marshal(value any) json.RawMessage {
	document, _ := json.Marshal(value)
	return document
}

// withStoredIndex tells pandas that its range is now a column.
func withStoredIndex(document string, index rangeIndex) string {
	return editPandas(document, func(_, columns []json.RawMessage) (_, _ []json.RawMessage) {
		return []json.RawMessage{marshal(index.column())}, append(columns, marshal(map[string]any{
			"name": index.Name, "field_name": index.column(), "pandas_type": "int64", "numpy_type": "int64", "metadata": nil,
		}))
	})
}

// describeForPandas drops the columns that schema no longer has, and any range, which may not fit the rows written.
func describeForPandas(schema *arrow.Schema) string {
	return editPandas(table.Value(schema.Metadata(), pandasKey), func(index, columns []json.RawMessage) (_, _ []json.RawMessage) {
		index = slices.DeleteFunc(index, func(level json.RawMessage) bool {
			var name string
			return json.Unmarshal(level, &name) != nil || !schema.HasField(name)
		})
		return index, slices.DeleteFunc(columns, func(entry json.RawMessage) bool {
			var column struct {
				Name string `json:"field_name"`
			}
			return json.Unmarshal(entry, &column) != nil || !schema.HasField(column.Name)
		})
	})
}
