package stream

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/schema"
)

// keep writes those rows of a part that the export does not have. Any error
// but a diskError is the message's fault.
func (e *exporter) keep(b block, p part) error {
	var stretches [][2]int64 // first row and count, within the part
	var row, fresh int64
	for _, r := range p.runs {
		for _, gap := range e.folder.Seen[b.group][b.source].missing(r) {
			// This may commit or refuse, so it comes before any new row is remembered.
			if err := e.choose(b.group, p.batch); err != nil {
				return err
			}
			start := row + gap.first - r.first
			if n := len(stretches); n > 0 && stretches[n-1][0]+stretches[n-1][1] == start {
				stretches[n-1][1] += gap.count
			} else {
				stretches = append(stretches, [2]int64{start, gap.count})
			}
			fresh += gap.count
		}
		row += r.count
		// At once, since a message may hold a row and its replay.
		e.folder.remember(b.group, b.source, r.span())
	}
	for _, stretch := range stretches {
		if err := e.write(sliceRows(p.batch, stretch[0], stretch[1])); err != nil {
			return err
		}
	}
	switch {
	case p.last && p.span != nil:
		e.folder.remember(b.group, b.source, *p.span)
	case p.last && b.byOffset:
		// No replay can start before the offsets in the state, so one range will do.
		e.folder.remember(b.group, b.source, span{end: position{p.message.Offset + 1, 0}})
	}
	e.dead.inRow = 0
	e.summary.Replays += row - fresh
	e.Metrics.replays.Add(float64(row - fresh))
	return nil
}

// write adds a batch, which it releases, to the open file of the chosen data set.
func (e *exporter) write(batch arrow.RecordBatch) error {
	defer batch.Release()
	file, err := e.folder.fileOf(e.set, e.schema)
	if err == nil {
		err = file.append(batch)
	}
	if err != nil {
		return diskError{e.folder.dir, err}
	}
	e.touch()
	e.Metrics.rows.Add(float64(batch.NumRows()))
	return nil
}

// choose finds or starts the data set for a batch of a group.
func (e *exporter) choose(group string, batch arrow.RecordBatch) error {
	s, model := batch.Schema(), modelOf(batch)
	if e.set != nil && e.set.Group == group && e.model == model && sameSchema(e.schema, s) {
		return nil
	}
	key := dataSetKey(group, model, s)
	set := e.folder.find(key)
	added := set == nil
	if added {
		if err := pipeline.Guarded(func() error { return tryFormat(e.options.Format, s) }); err != nil {
			return fmt.Errorf("its columns cannot be written as %s: %w", e.options.Format, err)
		}
		if set = e.folder.add(key, group); set.Suffix != "" {
			e.cluster.log.Warn("the group, schema or model changed, so a sibling data set starts", "dir", e.folder.dirOf(set), "group", group)
		}
	}
	e.set, e.schema, e.model = set, s, model
	if added || e.folder.open[set] == nil && len(e.folder.open) >= maxOpenFiles {
		return e.commit()
	}
	return nil
}

// modelOf returns the model that enriched a message, if it names one.
func modelOf(batch arrow.RecordBatch) string {
	if columns := batch.Schema().FieldIndices(schema.ColumnModel); len(columns) > 0 {
		return strings.Clone(batch.Column(columns[0]).ValueStr(0))
	}
	return ""
}

func tryFormat(format string, s *arrow.Schema) error {
	writer, err := catalog.NewWriter(io.Discard, catalog.Format(format), s)
	if err != nil {
		return err
	}
	return writer.Close()
}

func (e *exporter) due() bool {
	for _, file := range e.folder.open {
		if file.written+file.held >= e.options.FileBytes {
			return true
		}
	}
	return !e.since.IsZero() && time.Since(e.since) >= e.options.FileAge
}

func (e *exporter) commit() error {
	finishing := e.folder.open
	if err := e.folder.commit(); err != nil {
		return diskError{e.folder.dir, err}
	}
	e.since = time.Time{}
	for set, file := range finishing {
		e.summary.Rows += file.rows
		e.summary.Files++
		e.Metrics.files.Inc()
		if dir := e.folder.dirOf(set); !slices.Contains(e.summary.Dirs, dir) {
			e.summary.Dirs = append(e.summary.Dirs, dir)
		}
		e.cluster.log.Debug("finished a file", "dir", e.folder.dirOf(set), "number", set.Files, "rows", file.rows)
	}
	return nil
}
