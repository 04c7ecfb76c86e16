package outfolder

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/atomicfile"
)

// commitsAtOnce is how many finished files may wait for the disk while the next is written.
const commitsAtOnce = 8

// Writer writes surveyed parts, one after another. End it with Close.
type Writer struct {
	folder  *Folder
	commits *errgroup.Group
	failed  context.Context // ends when a commit fails
	dirs    map[string]bool // those above the parts, which may be new

	file    *atomicfile.File
	encoder *catalog.Writer
	rows    int64
}

// NewWriter marks the folder as incomplete.
func (f *Folder) NewWriter() (*Writer, error) {
	w := &Writer{folder: f, dirs: map[string]bool{}}
	w.commits, w.failed = errgroup.WithContext(context.Background())
	w.commits.SetLimit(commitsAtOnce)
	return w, f.withdraw()
}

func (w *Writer) start(p *Part) error {
	path := w.folder.pathOf(p)
	columns, err := p.stamp.addTo(p.Columns)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil { //nolint:gosec // the umask decides
		return err
	}
	for dir := filepath.Dir(p.Path); dir != "."; dir = filepath.Dir(dir) {
		w.dirs[filepath.Dir(dir)] = true
	}
	if w.file, err = atomicfile.Create(path); err != nil {
		return err
	}
	w.rows = 0
	w.encoder, err = catalog.NewWriter(w.file, catalog.Parquet, columns)
	return err
}

// Write adds rows, which it borrows, to a part. Each part needs one call at least.
func (w *Writer) Write(p *Part, batch arrow.RecordBatch) error {
	if w.file == nil {
		if err := w.start(p); err != nil {
			return err
		}
	}
	w.rows += batch.NumRows()
	return w.encoder.Write(batch)
}

// End completes a part, which is in place by the time that Close returns.
func (w *Writer) End(p *Part) error {
	input := filepath.Join(p.Input.Root, p.Input.Path)
	now, err := versionOf(p.Input.Root, input)
	if err == nil && (now != p.stamp.Input || p.InputRows >= 0 && w.rows != p.InputRows) {
		err = fmt.Errorf("%s: the file changed during the run: run again", input)
	}
	if err = cmp.Or(err, w.encoder.Close(), context.Cause(w.failed)); err != nil {
		return err
	}
	file := w.file
	w.file, w.encoder, p.Rows = nil, nil, w.rows
	w.commits.Go(func() error {
		err := file.Commit()
		p.Done = err == nil
		return err
	})
	return nil
}

// Close discards a part that has not ended, and waits for the others.
func (w *Writer) Close() error {
	if w.encoder != nil {
		w.encoder.Discard()
	}
	if w.file != nil {
		w.file.Discard()
	}
	err := w.commits.Wait()
	for dir := range w.dirs {
		err = cmp.Or(err, atomicfile.SyncDir(filepath.Join(w.folder.Dir, dir)))
	}
	return err
}
