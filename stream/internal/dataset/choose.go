package dataset

import (
	"fmt"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/stream/internal/wire"
)

// maxOpenFiles bounds the memory of the encoders when data sets are interleaved.
const maxOpenFiles = 4

// kind is what decides the data set of a batch, apart from its values.
type kind struct {
	group, model string
	schema       *arrow.Schema
	// These follow from the above.
	key, seenKey, metadata string
}

func (k *kind) update(group string, batch arrow.RecordBatch) {
	s, model := batch.Schema(), modelOf(batch)
	if k.schema == nil || k.group != group || k.model != model || !wire.SameSchema(k.schema, s) {
		*k = kind{group, model, s, SchemaKey(group, model, s), seenKey(group, s), listMetadata(s.Metadata(), fixedPair)}
	}
}

// choose finds or starts the data set for a batch of the last kind, and returns
// the batch in that data set's schema. The caller releases it.
func (f *Folder) choose(batch arrow.RecordBatch) (set *dataSet, conformed arrow.RecordBatch, err error) {
	for _, way := range []func(arrow.RecordBatch) (*dataSet, arrow.RecordBatch, error){f.findEqual, f.findFitting, f.widenUncommitted, f.startNew} {
		if set, conformed, err = way(batch); set != nil || err != nil {
			break
		}
	}
	if err != nil {
		return nil, nil, err
	}
	// Types can differ where the schema was read back from Parquet, which stores some of them alike.
	if file := f.open[set]; file == nil && len(f.open) >= maxOpenFiles || file != nil && !file.takes(conformed) {
		if err = f.Commit(); err != nil {
			conformed.Release()
		}
	}
	return set, conformed, err
}

func (f *Folder) findEqual(batch arrow.RecordBatch) (*dataSet, arrow.RecordBatch, error) {
	i := slices.IndexFunc(f.state.DataSets, func(set *dataSet) bool { return set.Key == f.last.key })
	if i < 0 {
		return nil, nil, nil
	}
	set := f.state.DataSets[i]
	if set.Schema == nil {
		if err := f.setSchema(set, batch.Schema()); err != nil {
			return nil, nil, err
		}
	}
	batch.Retain()
	return set, batch, nil
}

func (f *Folder) findFitting(batch arrow.RecordBatch) (*dataSet, arrow.RecordBatch, error) {
	for _, set := range f.state.DataSets {
		if !f.related(set) {
			continue
		}
		if conformed := conform(batch, set.Schema.Schema); conformed != nil {
			return set, conformed, nil
		}
	}
	return nil, nil, nil
}

// related reports whether a data set differs from the last kind in nothing but its columns.
func (f *Folder) related(set *dataSet) bool {
	return set.Schema != nil && set.Group == f.last.group && set.Model == f.last.model &&
		listMetadata(set.Schema.Metadata(), fixedPair) == f.last.metadata
}

// widenUncommitted changes the types of a data set that no reader has seen
// yet, as when the first tile had only integers or nulls in a column.
func (f *Folder) widenUncommitted(batch arrow.RecordBatch) (*dataSet, arrow.RecordBatch, error) {
	for _, set := range f.state.DataSets {
		if set.Files > 0 || !f.related(set) {
			continue
		}
		hasValues := make([]bool, set.Schema.NumFields())
		if file := f.open[set]; file != nil {
			hasValues = file.hasValues
		}
		wider := widen(set.Schema.Schema, hasValues, batch)
		if wider == nil || f.checkFormat(wider) != nil {
			continue
		}
		conformed := conform(batch, wider)
		if conformed == nil {
			continue
		}
		done, err := f.rewriteOpenFile(set, wider)
		if done && err == nil {
			err = f.setSchema(set, wider)
		}
		if done && err == nil {
			return set, conformed, nil
		}
		conformed.Release()
		if err != nil {
			return nil, nil, f.diskError(err)
		}
	}
	return nil, nil, nil
}

// rewriteOpenFile returns false, and commits the file as it is, if its rows do not fit the schema.
func (f *Folder) rewriteOpenFile(set *dataSet, s *arrow.Schema) (done bool, err error) {
	old := f.open[set]
	if old == nil {
		return true, nil
	}
	path := old.path
	if err := old.moveTo(f.asidePath(set)); err != nil {
		return false, err
	}
	rewritten, err := old.rewrite(path, f.state.Format, s)
	switch {
	case err != nil:
		return false, err
	case rewritten != nil:
		f.open[set] = rewritten
		return true, os.Remove(old.path)
	}
	if err := old.moveTo(path); err != nil {
		return false, err
	}
	return false, f.commit()
}

// startNew starts a data set. Later ones lie beside the first, since pyarrow
// would read a folder within it as part of it.
func (f *Folder) startNew(batch arrow.RecordBatch) (*dataSet, arrow.RecordBatch, error) {
	set := &dataSet{Group: f.last.group}
	if err := f.checkFormat(batch.Schema()); err != nil {
		return nil, nil, err
	}
	if err := f.setSchema(set, batch.Schema()); err != nil {
		return nil, nil, err
	}
	if len(f.state.DataSets) > 0 {
		set.Suffix = f.freeSuffix()
		f.options.Log.Warn("the group, model, settings or columns changed, so a sibling data set starts", "dir", f.dirOf(set), "group", set.Group)
	}
	f.state.DataSets = append(f.state.DataSets, set)
	// Committed before any writing, so that a crash leaves no folder that the state does not know.
	f.markChanged()
	if err := f.Commit(); err != nil {
		return nil, nil, err
	}
	batch.Retain()
	return set, batch, nil
}

func (f *Folder) freeSuffix() string {
	f.state.OtherFolders = append(f.state.OtherFolders, f.unknownSiblings()...)
	for n := 2; ; n++ {
		suffix := siblingNumber(n)
		if _, err := os.Lstat(f.options.Dir + suffix); err != nil && f.state.withSuffix(suffix) == nil {
			return suffix
		}
	}
}

func (f *Folder) checkFormat(s *arrow.Schema) error {
	if err := pipeline.Guarded(func() error { return tryFormat(f.state.Format, s) }); err != nil {
		return fmt.Errorf("its columns cannot be written as %s: %w", f.state.Format, err)
	}
	return nil
}

// setSchema gives a data set the last kind's model, and this schema.
func (f *Folder) setSchema(set *dataSet, s *arrow.Schema) error {
	stored, err := storeSchema(s)
	if err == nil {
		set.Model, set.Schema, set.Key = f.last.model, stored, SchemaKey(set.Group, f.last.model, s)
	}
	return err
}
