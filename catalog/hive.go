package catalog

import (
	"iter"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/scalar"
)

// Key is what a folder such as tract=5 says of the rows under it.
type Key struct {
	Name, Value string
	Null        bool
}

// nullKeys are how Hive, Spark, pyarrow and Polars, and how DuckDB, name the folder of rows without a value.
var nullKeys = []string{"__HIVE_DEFAULT_PARTITION__", "NULL"}

func parseKey(folder string) (Key, bool) {
	name, value, found := strings.Cut(folder, "=")
	if !found || name == "" || !utf8.ValidString(folder) {
		return Key{}, false
	}
	if slices.Contains(nullKeys, value) {
		return Key{Name: unescape(name), Null: true}, true
	}
	return Key{Name: unescape(name), Value: unescape(value)}, true
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return text
}

// keysOf returns the keys of the folders in a file's relative path. Of two with one name, the inner counts.
func keysOf(path string) []Key {
	var keys []Key
	for folder := range strings.SplitSeq(filepath.Dir(path), string(filepath.Separator)) {
		if key, ok := parseKey(folder); ok {
			keys = append(slices.DeleteFunc(keys, func(k Key) bool { return k.Name == key.Name }), key)
		}
	}
	return keys
}

// columnKeys returns the keys that become columns. Those of a HATS catalogue are only its layout.
func (e *entry) columnKeys() []Key {
	if e.inHATS {
		return slices.DeleteFunc(slices.Clone(e.Keys), func(k Key) bool { return slices.Contains(hatsKeys, k.Name) })
	}
	return e.Keys
}

// keyFields returns a column for each key of any file: integers if that loses nothing, and text otherwise.
func keyFields(files []*file) []arrow.Field {
	var fields []arrow.Field
	positions := map[string]int{}
	for _, f := range files {
		for _, key := range f.columnKeys() {
			if _, known := positions[key.Name]; !known {
				positions[key.Name] = len(fields)
				fields = append(fields, arrow.Field{Name: key.Name, Type: arrow.PrimitiveTypes.Int64, Nullable: true})
			}
			if n, _ := strconv.ParseInt(key.Value, 10, 64); !key.Null && strconv.FormatInt(n, 10) != key.Value {
				fields[positions[key.Name]].Type = arrow.BinaryTypes.String
			}
		}
	}
	return fields
}

// addKeyFields gives all the files the columns of all their keys. Files that share a schema still do.
func addKeyFields(files []*file) {
	keys := keyFields(files)
	var own, extended *arrow.Schema
	for _, f := range files {
		if f.schema != own {
			own, extended = f.schema, withKeyFields(f.schema, keys)
		}
		f.schema = extended
	}
}

// withKeyFields adds the keys that are not columns already, as Polars and DuckDB make them.
func withKeyFields(own *arrow.Schema, keys []arrow.Field) *arrow.Schema {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key arrow.Field) bool { return own.HasField(key.Name) })
	if len(keys) == 0 {
		return own
	}
	metadata := own.Metadata()
	return arrow.NewSchema(append(own.Fields(), keys...), &metadata)
}

// batches yields at least the named columns (all for nil), and the keys.
func (f *file) batches(names []string) iter.Seq2[arrow.RecordBatch, error] {
	own := f.table.Schema()
	if own.NumFields() == f.schema.NumFields() {
		return f.table.Batches(names)
	}
	keys := f.schema.Fields()[own.NumFields():]
	if names != nil {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !own.HasField(name) })
		if len(names) == 0 && own.NumFields() > 0 {
			names = []string{own.Field(0).Name} // to count the rows
		}
	}
	return func(yield func(arrow.RecordBatch, error) bool) {
		var schema *arrow.Schema
		for batch, err := range f.table.Batches(names) {
			if err == nil {
				if schema == nil {
					schema = withKeyFields(batch.Schema(), keys)
				}
				batch, err = f.addKeys(batch, schema)
			}
			if !yield(batch, err) {
				return
			}
		}
	}
}

// addKeys fills the columns of schema that come after those of batch, which it releases.
func (f *file) addKeys(batch arrow.RecordBatch, schema *arrow.Schema) (arrow.RecordBatch, error) {
	defer batch.Release()
	columns, keys := slices.Clone(batch.Columns()), f.columnKeys()
	for i := len(columns); i < schema.NumFields(); i++ {
		field := schema.Field(i)
		var err error
		value := scalar.MakeNullScalar(field.Type)
		if k := slices.IndexFunc(keys, func(k Key) bool { return k.Name == field.Name }); k >= 0 && !keys[k].Null {
			if value, err = scalar.ParseScalar(field.Type, keys[k].Value); err != nil {
				return nil, err
			}
		}
		column, err := scalar.MakeArrayFromScalar(value, int(batch.NumRows()), memory.DefaultAllocator)
		if err != nil {
			return nil, err
		}
		defer column.Release()
		columns = append(columns, column)
	}
	return array.NewRecordBatch(schema, columns, batch.NumRows()), nil
}
