package columnar

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/snappy"

	"github.com/photoz/photoz/internal/ipcguard"
)

// The library trusts several lengths in a Parquet file. This file checks those that decide an allocation.

const (
	parquetMagic    = "PAR1"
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
	case string(tail[4:]) != parquetMagic:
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
	ctx := context.Background()
	p := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(footer)}, nil)
	visit := func(id int16, kind thrift.TType, read func() error) error {
		_, err := p.ReadStructBegin(ctx)
		for err == nil {
			_, foundKind, found, fieldErr := p.ReadFieldBegin(ctx)
			switch {
			case fieldErr != nil:
				return fieldErr
			case foundKind == thrift.STOP:
				return p.ReadStructEnd(ctx)
			case found == id && foundKind == kind:
				err = read()
			default:
				err = p.Skip(ctx, foundKind)
			}
		}
		return err
	}
	return visit(schemaField, thrift.LIST, func() error {
		_, elements, err := p.ReadListBegin(ctx)
		if elements > ipcguard.MaxFields {
			return fmt.Errorf("%d fields, and the limit is %d", elements, ipcguard.MaxFields)
		}
		orphans := elements
		for i := 0; i < elements && err == nil; i++ {
			err = visit(childrenField, thrift.I32, func() error {
				children, err := p.ReadI32(ctx)
				if orphans -= int(children); children < 0 || orphans < 0 {
					return errors.New("more children than fields")
				}
				return err
			})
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

// boundedSnappy refuses a block that states a larger size than its page does, which could be 4 GiB.
type boundedSnappy struct{ compress.Codec }

func (boundedSnappy) DecodeWithError(dst, src []byte) ([]byte, error) {
	if size, err := snappy.DecodedLen(src); err != nil || size > cap(dst) {
		return nil, snappy.ErrCorrupt
	}
	return snappy.Decode(dst, src)
}

func init() {
	if codec, err := compress.GetCodec(compress.Codecs.Snappy); err == nil {
		compress.RegisterCodec(compress.Codecs.Snappy, boundedSnappy{codec})
	}
}
