package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/job/internal/outfolder"
	"github.com/photoz/photoz/model"
)

// folderPlan is the work of all shards. Each makes the same plan, from the headers of all the files, so the
// outputs have the same types whichever shard writes them.
type folderPlan struct {
	enricher *model.Enricher
	folder   outfolder.Folder
	tasks    []*task
	sources  []*catalog.Source
}

// task is one input file and its output.
type task struct {
	*outfolder.Part
	*shape
	file   *catalog.Source
	margin bool
}

// shape is how the files of one schema become outputs.
type shape struct {
	read     []string // the input's columns
	carried  []string // those that HATS needs and the enricher does not keep
	enriched []int    // the enricher's columns that are written
	added    []string // the names of its own
	output   *arrow.Schema
}

// dataSet is files whose outputs go under one folder.
type dataSet struct {
	under    string
	required []string // columns that are written even if they are not kept
	hats     bool
	margin   bool
}

func (p *folderPlan) open(inputs []string, options catalog.Options) error {
	source, err := p.openSource(inputs, options)
	if err != nil {
		return err
	}
	if source.Location().HATS {
		return p.addHATS(inputs[0], source, options)
	}
	if err := checkNoHATSInside(source); err != nil {
		return err
	}
	p.folder.Descriptions = func() ([]outfolder.Description, error) { return nil, nil }
	_, err = p.add(source, dataSet{})
	return err
}

func (p *folderPlan) openSource(inputs []string, options catalog.Options) (*catalog.Source, error) {
	source, err := catalog.Open(inputs, options)
	if err == nil {
		p.sources = append(p.sources, source)
	}
	return source, err
}

func (p *folderPlan) close() {
	for _, source := range p.sources {
		_ = source.Close() // it only removes scratch files
	}
}

// add returns the tasks that it adds.
func (p *folderPlan) add(source *catalog.Source, set dataSet) ([]*task, error) {
	files, err := source.FilesAlikeIn(func(s *arrow.Schema) ([]string, error) { return p.columnsToRead(s, set) })
	if errors.Is(err, catalog.ErrMismatch) && !set.hats {
		files = source.Files() // each output then has the columns of its own input
	} else if err != nil {
		return nil, err
	}
	first := len(p.tasks)
	var last *shape
	for i, file := range files {
		where := file.Location()
		if info, err := os.Stat(filepath.Join(where.Root, where.Path)); err != nil || !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s: only a regular file has a place in a folder: name an output file instead", file.Name())
		}
		if i == 0 || file.Schema() != files[i-1].Schema() || !slices.Equal(file.KeyColumns(), files[i-1].KeyColumns()) {
			if last, err = p.shapeOf(file, set); err != nil {
				return nil, file.Explain(err)
			}
		}
		path := where.Path // a HATS catalogue's properties state its extension
		if !set.hats {
			path = where.PathAs(catalog.Parquet)
		}
		part := &outfolder.Part{Input: where, Path: filepath.Join(set.under, path), Columns: last.output, InputRows: file.Rows()}
		p.tasks, p.folder.Parts = append(p.tasks, &task{part, last, file, set.margin}), append(p.folder.Parts, part)
	}
	return p.tasks[first:], nil
}

func (p *folderPlan) columnsToRead(s *arrow.Schema, set dataSet) ([]string, error) {
	names, err := p.enricher.Columns(s)
	for _, name := range set.required {
		if s.HasField(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

// shapeOf finds the output's columns by enriching no rows.
func (p *folderPlan) shapeOf(file *catalog.Source, set dataSet) (*shape, error) {
	input, s := file.Schema(), &shape{}
	var err error
	if s.read, err = p.columnsToRead(input, set); err != nil {
		return nil, err
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, input)
	defer builder.Release()
	empty := builder.NewRecordBatch()
	defer empty.Release()
	enriched, _, err := p.enricher.Enrich(empty)
	if err != nil {
		return nil, err
	}
	defer enriched.Release()
	var fields []arrow.Field
	for _, field := range input.Fields() {
		if slices.Contains(set.required, field.Name) && !enriched.Schema().HasField(field.Name) {
			s.carried, fields = append(s.carried, field.Name), append(fields, field)
		}
	}
	// A hive key stays in the folders' names alone: pyarrow refuses a column that is in both with two types.
	keys := file.KeyColumns()
	for i, field := range enriched.Schema().Fields() {
		if !slices.Contains(keys, field.Name) {
			s.enriched, fields = append(s.enriched, i), append(fields, field)
		}
		if !input.HasField(field.Name) {
			s.added = append(s.added, field.Name)
		}
	}
	metadata := enriched.Schema().Metadata()
	s.output = arrow.NewSchema(fields, &metadata)
	return s, nil
}

// apply borrows a batch and its enriched form. The caller releases the result.
func (s *shape) apply(input, enriched arrow.RecordBatch) arrow.RecordBatch {
	columns := make([]arrow.Array, 0, s.output.NumFields())
	for _, name := range s.carried {
		columns = append(columns, input.Column(input.Schema().FieldIndices(name)[0]))
	}
	for _, i := range s.enriched {
		columns = append(columns, enriched.Column(i))
	}
	return array.NewRecordBatch(s.output, columns, input.NumRows())
}
