package wire

import "github.com/apache/arrow-go/v18/arrow"

// SameSchema compares two schemas with their metadata. It is quick for those of messages that start alike.
func SameSchema(a, b *arrow.Schema) bool {
	return a == b || a.Equal(b) && a.Metadata().Equal(b.Metadata())
}

// SliceRows returns n rows of a batch. The caller releases them.
func SliceRows(batch arrow.RecordBatch, start, n int64) arrow.RecordBatch {
	if n == batch.NumRows() {
		batch.Retain()
		return batch
	}
	return batch.NewSlice(start, start+n)
}
