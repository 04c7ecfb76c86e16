package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// MaxExplained bounds the objects of one call to [Explain].
const MaxExplained = 500

// ExplainOptions choose objects, by IDs or by Rows.
type ExplainOptions struct {
	Files catalog.Options
	// IDs are compared exactly, as numbers if the column holds numbers.
	IDs []string
	// IDColumn is needed where the ids have no customary name.
	IDColumn string
	// Rows count from 0, through all the inputs.
	Rows []int64
	// Outputs are files that the caller will write. None may be an input.
	Outputs  []string
	Progress Progress // may be nil; it counts the rows that have been searched
}

const (
	settingIDs  setting.Name = "ExplainOptions.IDs"
	settingRows setting.Name = "ExplainOptions.Rows"
)

// An Object is a row of a catalogue, and what the model made of it.
type Object struct {
	// ID is "" for a catalogue without ids.
	ID   string `json:"id"`
	File string `json:"file"`
	// Row counts from 0, through all the inputs.
	Row int64 `json:"row"`
	// KnownZ is the catalogue's own redshift, if it has one for this row.
	KnownZ *float64 `json:"z_spec"`
	model.Explanation
}

// ErrNotFound is wrapped by the error of [Explain] for ids or rows that the inputs lack.
var ErrNotFound = errors.New("found no object")

// Explain reads through the inputs, and explains the chosen objects in the order in which they were asked for.
// An id that several rows have gives them all. For inputs that already have results, make the enricher with an
// empty, non-nil [model.Options.Keep].
func Explain(ctx context.Context, enricher *model.Enricher, inputs []string, options ExplainOptions) ([]Object, error) {
	s, err := newSearch(enricher, options)
	if err != nil {
		return nil, err
	}
	source, err := catalog.Open(inputs, options.Files)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	if err := cmp.Or(source.CheckNotInput(options.Outputs...), checkUnits(ctx, source, enricher)); err != nil {
		return nil, err
	}
	for _, file := range source.Files() {
		for batch, err := range file.Batches(s.columns) {
			if err != nil {
				return nil, err
			}
			if options.Progress != nil {
				options.Progress(s.searched, source.Rows())
			}
			err = file.Explain(s.take(batch, file.Name()))
			if batch.Release(); err != nil || ctx.Err() != nil {
				return nil, cmp.Or(err, ctx.Err())
			}
			if len(s.Rows) > 0 && s.searched > slices.Max(s.Rows) {
				return s.result(source)
			}
		}
	}
	return s.result(source)
}

// A search looks for objects by keys, which are ids or the numbers of rows.
type search struct {
	ExplainOptions
	enricher *model.Enricher
	keys     []string
	found    [][]Object // by key
	count    int
	searched int64
	// The columns of the file in hand, or "", and the type of its ids.
	id, redshift string
	idType       arrow.DataType
}

func newSearch(enricher *model.Enricher, o ExplainOptions) (*search, error) {
	s := &search{ExplainOptions: o, enricher: enricher}
	for _, id := range o.IDs {
		if id = strings.TrimSpace(id); id != "" {
			s.keys = append(s.keys, id)
		}
	}
	if (s.keys == nil) == (len(o.Rows) == 0) {
		return nil, setting.Errorf("choose the objects with either %s or %s", settingIDs, settingRows)
	}
	for _, row := range o.Rows {
		s.keys = append(s.keys, strconv.FormatInt(row, 10))
	}
	if len(s.keys) > MaxExplained {
		return nil, fmt.Errorf("%d objects are past the limit of %d: explain them in parts", len(s.keys), MaxExplained)
	}
	s.found = make([][]Object, len(s.keys))
	return s, nil
}

// columns chooses what to read from a file.
func (s *search) columns(in *arrow.Schema) (names []string, err error) {
	if names, err = s.enricher.Columns(in); err != nil {
		return nil, err
	}
	layout, input := s.enricher.Input()
	switch s.id, err = schema.FindID(in, s.IDColumn, layout, input); {
	case err == nil:
		s.idType = in.Field(in.FieldIndices(s.id)[0]).Type
	case len(s.Rows) == 0 && errors.Is(err, schema.ErrNoID):
		return nil, setting.Errorf("%w, or choose by %s", err, settingRows)
	case len(s.Rows) == 0 || s.IDColumn != "":
		return nil, err
	}
	// A redshift is only shown, so a doubtful one is left out.
	s.redshift, _ = schema.FindRedshift(in, schema.RedshiftColumn(in, layout, input))
	if reading, _ := s.enricher.Reading(in); slices.ContainsFunc(reading.Describe().Bands, func(b schema.BandCensus) bool { return b.Column == s.redshift }) {
		s.redshift = ""
	}
	for _, name := range []string{s.id, s.redshift} {
		if in.HasField(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// take explains the rows of a batch that have a key.
func (s *search) take(batch arrow.RecordBatch, file string) error {
	first := s.searched
	s.searched += batch.NumRows()
	idAt := func(int) string { return "" }
	if s.id != "" {
		ids := batch.Column(batch.Schema().FieldIndices(s.id)[0])
		idAt = func(row int) string { return schema.IDAt(ids, row) }
	}
	keyAt, keyType := idAt, s.idType
	if len(s.Rows) > 0 {
		keyAt, keyType = func(row int) string { return strconv.FormatInt(first+int64(row), 10) }, arrow.PrimitiveTypes.Int64
	}
	places := map[string][]int{}
	for k, key := range s.keys {
		key = schema.TypedID(key, keyType)
		places[key] = append(places[key], k)
	}
	for row := range int(batch.NumRows()) {
		same := places[keyAt(row)]
		if same == nil {
			continue
		}
		if s.count++; s.count > MaxExplained {
			return setting.Errorf("more than %d rows have those ids in column %q: name one that tells objects apart with %s", MaxExplained, s.id, setting.Name("IDColumn"))
		}
		explanation, err := s.enricher.Explain(batch, row)
		if err != nil {
			return err
		}
		object := Object{ID: strings.Clone(idAt(row)), File: file, Row: first + int64(row), KnownZ: s.knownZ(batch, row), Explanation: explanation}
		s.found[same[0]] = append(s.found[same[0]], object)
		for _, k := range same[1:] {
			s.found[k] = []Object{} // asked for twice, and shown once
		}
	}
	return nil
}

func (s *search) knownZ(batch arrow.RecordBatch, row int) *float64 {
	one := batch.NewSlice(int64(row), int64(row+1))
	defer one.Release()
	if z, err := schema.ReadRedshifts(one, s.redshift); s.redshift != "" && err == nil && !math.IsNaN(z[0]) {
		return &z[0]
	}
	return nil
}

func (s *search) result(source *catalog.Source) ([]Object, error) {
	var absent []string
	for k, objects := range s.found {
		if objects == nil {
			absent = append(absent, s.keys[k])
		}
	}
	switch {
	case absent == nil:
		return slices.Concat(s.found...), nil
	case len(s.Rows) > 0:
		return nil, fmt.Errorf("%s: %w at row %s: rows count from 0, and %d were read", source.Name(), ErrNotFound, strings.Join(absent, ", "), s.searched)
	}
	advice := setting.Errorf("check them, or name another column with %s", setting.Name("IDColumn"))
	if s.idType != nil && arrow.IsFloating(s.idType.ID()) {
		advice = setting.Errorf("the column has type %s, which rounds long ids: export them as integers or text, or choose by %s", s.idType, settingRows)
	}
	return nil, setting.Errorf("%s: %w with the ids %.60q in column %q, among %d rows: %v", source.Name(), ErrNotFound, absent, s.id, s.searched, advice)
}
