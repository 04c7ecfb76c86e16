package job

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/schema"
)

// piece is some rows of a task, or without any its end.
type piece struct {
	task   *task
	batch  arrow.RecordBatch
	first  bool
	counts schema.Counts
}

func (p piece) Release() {
	if p.batch != nil {
		p.batch.Release()
	}
}

// run writes the outputs of some tasks. Their batches pass through one pipeline, so that the workers
// stay busy however small the files are.
func (p *folderPlan) run(ctx context.Context, tasks []*task, workers int, progress Progress) (counts schema.Counts, err error) {
	// A small file may pass with a wrong unit, and its output would bar the corrected run.
	largest := slices.MaxFunc(p.tasks, func(a, b *task) int { return cmp.Compare(a.InputRows, b.InputRows) })
	if err := checkUnits(ctx, largest.file, p.enricher); err != nil {
		return counts, err
	}
	out, err := p.folder.NewWriter()
	if err != nil {
		return counts, err
	}
	done, total := int64(0), rowsOf(tasks)
	progress = progress.start(total)
	err = pipeline.Ordered(ctx, workers, piecesOf(tasks), p.enrich, func(rows piece) error {
		defer rows.Release()
		if rows.batch == nil {
			return out.End(rows.task.Part)
		}
		if !rows.task.margin {
			counts.Add(rows.counts)
		}
		done += rows.batch.NumRows()
		progress(done, total)
		return out.Write(rows.task.Part, rows.batch)
	})
	return counts, cmp.Or(err, out.Close())
}

func rowsOf(tasks []*task) (rows int64) {
	for _, t := range tasks {
		if t.InputRows < 0 {
			return -1
		}
		rows += t.InputRows
	}
	return rows
}

func piecesOf(tasks []*task) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		for _, t := range tasks {
			first := true
			for batch, err := range t.file.Batches(func(*arrow.Schema) ([]string, error) { return t.read, nil }) {
				if !yield(piece{task: t, batch: batch, first: first}, err) || err != nil {
					return
				}
				first = false
			}
			if !yield(piece{task: t}, nil) {
				return
			}
		}
	}
}

func (p *folderPlan) enrich(in piece) (piece, error) {
	if in.batch == nil {
		return in, nil
	}
	defer in.Release()
	if in.first && !in.task.margin {
		if err := checkBatch(in.batch, p.enricher); err != nil {
			return piece{}, in.task.file.Explain(err)
		}
	}
	enriched, counts, err := p.enricher.Enrich(in.batch)
	if err != nil {
		return piece{}, in.task.file.Explain(err)
	}
	defer enriched.Release()
	return piece{task: in.task, batch: in.task.apply(in.batch, enriched), counts: counts}, nil
}
