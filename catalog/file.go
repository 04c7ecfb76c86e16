package catalog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/catalog/internal/text"
	"github.com/photoz/photoz/internal/declared"
	"github.com/photoz/photoz/internal/table"
)

// file is one table in any format.
type file struct {
	*entry
	name   string
	input  *input
	codec  *codec
	reader columnar.Reader
	text   *text.Reader    // the reader, if the file is text
	table  *declared.Table // the reader's rows, as their writer meant them
	// schema is the table's, and then the keys that it lacks. It may be shared with the previous file.
	schema   *arrow.Schema
	sameSize *file // the last file before it that has keys and may be a copy
}

func openFile(e *entry, options Options) (*file, error) {
	f := &file{entry: e, name: e.path}
	if e.path == Standard {
		f.name = "standard input"
	}
	var err error
	if f.input, err = newInput(e.path, options.Stdin); err == nil {
		err = f.openReader(options)
	}
	if err != nil {
		return nil, errors.Join(f.wrap(err), f.input.close())
	}
	f.schema = f.table.Schema()
	return f, nil
}

func (f *file) openReader(options Options) (err error) {
	if f.codec, err = f.input.codec(); err != nil {
		return err
	}
	extension, _ := extensionOf(f.path)
	if named := codecOf(extension); f.codec.text && named != nil && !named.text {
		return errorOf(ErrFormat, "the file does not start as a .%s file must: it is damaged, or needs another extension", extension)
	}
	if f.reader, err = f.codec.open(f.input, options); err != nil {
		return err
	}
	f.text, _ = f.reader.(*text.Reader)
	if columns := f.reader.Schema().NumFields(); columns > table.MaxColumns {
		return fmt.Errorf("%d columns are above the limit of %d", columns, table.MaxColumns)
	}
	f.table, err = declared.Open(f.reader)
	return err
}

func (f *file) wrap(err error) error { return inFile(f.name, err) }

func (f *file) digest() (digest, error) {
	sum, err := f.input.digest()
	for other := f.sameSize; other != nil && err == nil; other = other.sameSize {
		var earlier digest
		if earlier, err = other.input.digest(); earlier == sum && !slices.Equal(f.Keys, other.Keys) {
			for _, key := range f.Keys {
				sum = sha256.Sum256(fmt.Appendf(sum[:], "%q=%q,%t", key.Name, key.Value, key.Null))
			}
			break
		}
	}
	return sum, err
}

// textColumn returns the position of a column in the text reader's schema, if it is there.
func (f *file) textColumn(name string) (position int, ok bool) {
	if f.text == nil {
		return 0, false
	}
	positions := f.text.Schema().FieldIndices(name)
	if len(positions) == 0 {
		return 0, false
	}
	return positions[0], true
}

// untyped reports whether the file has no value to show the type of field i.
func (f *file) untyped(i int) bool {
	position, isText := f.textColumn(f.schema.Field(i).Name)
	return f.schema.Field(i).Type.ID() == arrow.NULL || isText && f.text.Untyped(position)
}

// shareSchema keeps one copy of the schema for a data set of many files.
func (f *file) shareSchema(previous *file) {
	r, ok := f.reader.(*reopening)
	if ok && previous.text == nil && f.schema == r.schema && f.schema.Equal(previous.schema) && f.schema.Metadata().Equal(previous.schema.Metadata()) {
		f.schema, r.schema = previous.schema, previous.schema
	}
}
