package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/photoz/photoz/internal/ipcguard"
)

// The library trusts several lengths in a Parquet file. This file checks those of the footer that decide an allocation.

// Magic starts and ends a Parquet file.
const Magic = "PAR1"

const (
	storedSchemaKey = "ARROW:schema"
	maxFooter       = 256 << 20
	maxPage         = 256 << 20
)

var errFooter = errors.New("its footer is damaged")

func readFooter(r *io.SectionReader) (*metadata.FileMetaData, error) {
	tail := make([]byte, 8)
	if r.Size() >= 12 {
		if _, err := r.ReadAt(tail, r.Size()-8); err != nil {
			return nil, err
		}
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	switch {
	case string(tail[4:]) == "PARE":
		return nil, errors.New("it is encrypted; decrypt it first")
	case string(tail[4:]) != Magic:
		return nil, errors.New("it has no footer, so it is cut short or still being written")
	case length > min(maxFooter, r.Size()-12):
		return nil, errFooter
	}
	data := make([]byte, length)
	if _, err := r.ReadAt(data, r.Size()-8-length); err != nil {
		return nil, err
	}
	if err := checkChildCounts(data); err != nil {
		return nil, fmt.Errorf("%w: %w", errFooter, err)
	}
	footer, err := metadata.NewFileMetaData(data, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errFooter, err)
	}
	footer.SetSourceFileSize(r.Size())

	rows := int64(0)
	for _, group := range footer.RowGroups {
		if rows += group.NumRows; group.NumRows < 0 || rows < 0 || len(group.Columns) != footer.Schema.NumColumns() {
			return nil, errFooter
		}
		for _, column := range group.Columns {
			if column.MetaData == nil {
				return nil, errFooter
			}
		}
	}
	if rows != footer.NumRows {
		return nil, fmt.Errorf("%w: it states %d rows, and its row groups %d", errFooter, footer.NumRows, rows)
	}
	return footer, checkStoredSchema(footer)
}

// checkChildCounts walks the footer's schema elements, whose num_children the library allocates unchecked.
func checkChildCounts(footer []byte) error {
	const schemaField, childrenField = 2, 5
	p := newCompactReader(footer)
	orphans := 0
	element := func(id int16, kind thrift.TType) error {
		if id != childrenField || kind != thrift.I32 {
			return p.skip(kind)
		}
		children, err := p.ReadI32(background)
		if orphans -= int(children); children < 0 || orphans < 0 {
			return errors.New("more children than fields")
		}
		return err
	}
	return p.structure(func(id int16, kind thrift.TType) error {
		if id != schemaField || kind != thrift.LIST {
			return p.skip(kind)
		}
		_, elements, err := p.ReadListBegin(background)
		if elements > ipcguard.MaxFields {
			return fmt.Errorf("%d fields, and the limit is %d", elements, ipcguard.MaxFields)
		}
		orphans = elements
		for i := 0; i < elements && err == nil; i++ {
			err = p.structure(element)
		}
		return err
	})
}

// checkStoredSchema passes the Arrow schema in the metadata, an IPC message, through the guard.
func checkStoredSchema(footer *metadata.FileMetaData) error {
	text := footer.KeyValueMetadata().FindValue(storedSchemaKey)
	if text == nil {
		return nil
	}
	message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*text, "="))
	if err != nil {
		return fmt.Errorf("%w: %w", errFooter, err)
	}
	stream, err := ipcguard.NewStream(bytes.NewReader(message), &ipcguard.Budget{Allocator: memory.DefaultAllocator}, nil)
	if err != nil {
		return fmt.Errorf("the Arrow schema in its footer cannot be read: %w", err)
	}
	stream.Close()
	return nil
}

// pageAllocator refuses a buffer that no page within the limit needs.
type pageAllocator struct{ memory.Allocator }

func (a pageAllocator) Allocate(size int) []byte { return a.Allocator.Allocate(withinPage(size)) }

func (a pageAllocator) Reallocate(size int, old []byte) []byte {
	return a.Allocator.Reallocate(withinPage(size), old)
}

func withinPage(size int) int {
	if size > 2*maxPage {
		panic(ipcguard.ErrTooLarge)
	}
	return size
}
