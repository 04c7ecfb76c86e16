package stream

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/atomicfile"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/schema"
)

// Formats of an export, which are also the extensions of its files.
const (
	FormatParquet = "parquet"
	FormatArrow   = "arrow"
)

// dataFile is a file of a data set that is still being written. Unlike an
// atomicfile it has a name that the state can refer to, and outlives a crash.
type dataFile struct {
	file   *os.File
	writer *catalog.Writer
	schema *arrow.Schema
	rows   int64
	// The file's size is what is on disk and what the encoder still holds.
	written, held int64
}

func createDataFile(path, format string, s *arrow.Schema) (*dataFile, error) {
	if err := makeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	d := &dataFile{file: file, schema: s}
	if d.writer, err = catalog.NewWriter(d, catalog.Format(format), s); err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

// Write takes the encoder's bytes, and counts them.
func (d *dataFile) Write(p []byte) (int, error) {
	d.written, d.held = d.written+int64(len(p)), 0
	return d.file.Write(p)
}

func (d *dataFile) append(batch arrow.RecordBatch) error {
	// The batch's schema may differ from the file's in metadata that is not ours.
	same := array.NewRecordBatch(d.schema, batch.Columns(), batch.NumRows())
	defer same.Release()
	d.rows += batch.NumRows()
	d.held += plain.Size(batch, 0, int(batch.NumRows()))
	return d.writer.Write(same)
}

// finish makes the file, and its temporary name, durable.
func (d *dataFile) finish() error {
	for _, step := range []func() error{d.writer.Close, d.file.Sync, d.file.Close} {
		if err := step(); err != nil {
			return err
		}
	}
	return atomicfile.SyncDir(filepath.Dir(d.file.Name()))
}

func (d *dataFile) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}

// dataSetKey digests what the files of a data set must share, since readers
// apply the first file's schema and metadata to all.
func dataSetKey(group, model string, s *arrow.Schema) string {
	shared := []string{group, model}
	for _, field := range s.Fields() {
		shared = append(shared, field.Name, field.Type.String(), fmt.Sprint(field.Nullable), listMetadata(field.Metadata, ""))
	}
	shared = append(shared, listMetadata(s.Metadata(), schema.MetaPrefix))
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", shared))
	return fmt.Sprintf("%x", digest[:16])
}

func listMetadata(metadata arrow.Metadata, prefix string) string {
	var pairs []string
	for i, key := range metadata.Keys() {
		if strings.HasPrefix(key, prefix) {
			pairs = append(pairs, fmt.Sprintf("%q=%q", key, metadata.Values()[i]))
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ",")
}
