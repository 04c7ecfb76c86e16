package dataset

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/stream/internal/identity"
	"github.com/photoz/photoz/stream/internal/wire"
)

// Add writes those rows of a batch that the export does not have, and returns
// their number. It borrows the batch. Any error but a DiskError is the batch's fault.
func (f *Folder) Add(batch arrow.RecordBatch, from identity.Origin) (added int64, err error) {
	f.last.update(from.Group, batch)
	key := f.last.seenKey
	var set *dataSet
	if slices.ContainsFunc(from.Runs, func(r identity.Run) bool { return f.state.Seen[key][from.Source].Missing(r) != nil }) {
		// This may commit or refuse, so it comes before any new row is remembered.
		if set, batch, err = f.choose(batch); err != nil {
			return 0, err
		}
		defer batch.Release()
	}
	for _, stretch := range f.rememberRows(key, from) {
		if err := f.write(set, wire.SliceRows(batch, stretch.first, stretch.count)); err != nil {
			return 0, f.diskError(err)
		}
		added += stretch.count
	}
	return added, nil
}

// stretch is consecutive rows of a batch.
type stretch struct{ first, count int64 }

// rememberRows returns the rows that were not remembered before.
func (f *Folder) rememberRows(key string, from identity.Origin) (fresh []stretch) {
	var row int64
	for _, r := range from.Runs {
		for _, gap := range f.state.Seen[key][from.Source].Missing(r) {
			first := row + gap.First - r.First
			if n := len(fresh); n > 0 && fresh[n-1].first+fresh[n-1].count == first {
				fresh[n-1].count += gap.Count
			} else {
				fresh = append(fresh, stretch{first, gap.Count})
			}
		}
		row += r.Count
		// At once, since a message may hold a row and its replay.
		f.state.remember(key, from.Source, r.Span())
	}
	if from.Span != nil {
		f.state.remember(key, from.Source, *from.Span)
	}
	return fresh
}

// write adds a batch, which it releases, to the open file of a data set.
func (f *Folder) write(set *dataSet, batch arrow.RecordBatch) error {
	defer batch.Release()
	if f.open[set] == nil {
		file, err := createDataFile(f.unfinishedPath(set, set.Files+1), f.state.Format, batch.Schema())
		if err != nil {
			return err
		}
		f.open[set] = file
	}
	f.markChanged()
	return f.open[set].append(batch)
}
