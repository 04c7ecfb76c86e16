package declared

import (
	"maps"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
)

// sparkKey lists the columns, and Spark reads no others.
const sparkKey = "org.apache.spark.sql.parquet.row.metadata"

// Describe returns the schema of an output, with other programs' metadata brought up to date with its columns
// or dropped. It returns schema itself if nothing changes.
func Describe(schema *arrow.Schema) *arrow.Schema {
	old := schema.Metadata().ToMap()
	entries := maps.Clone(old)
	if entries[pandasKey] = describeForPandas(schema); old[AstropyKey] != "" {
		entries[AstropyKey] = describeForAstropy(schema)
	}
	keepVO := entries[voContentKey] != "" && voIsCurrent(schema)
	maps.DeleteFunc(entries, func(key, value string) bool {
		switch key {
		case AstropyKey, pandasKey:
			return value == ""
		case voContentKey, voVersionKey:
			return !keepVO
		}
		return key == sparkKey || strings.HasPrefix(key, lengthPrefix)
	})
	if maps.Equal(entries, old) {
		return schema
	}
	metadata := arrow.MetadataFrom(entries)
	return arrow.NewSchema(schema.Fields(), &metadata)
}

// Join removes from the metadata of a table what other programs wrote there and do not say of a table that follows it.
func Join(metadata map[string]string, next arrow.Metadata) {
	for _, key := range []string{AstropyKey, voContentKey} {
		if metadata[key] != table.Value(next, key) {
			delete(metadata, key)
		}
	}
	delete(metadata, pandasKey) // it gives the first table's types, and the joined ones may be wider
}
