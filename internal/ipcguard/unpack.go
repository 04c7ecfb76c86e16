package ipcguard

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	rowwise "github.com/photoz/photoz/internal/table"
)

// unpack moves a compressed batch to a temporary file of at most room bytes,
// because a row cannot be found inside a compressed buffer.
func (w *windows) unpack(room int64) (err error) {
	const maxWindow = 128 << 20 // what zstd's highest level uses
	zstdReader, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return err
	}
	defer zstdReader.Close()
	if w.scratch, err = rowwise.NewScratch(""); err != nil {
		return err
	}
	var (
		lz4Reader = lz4.NewReader(nil)
		stored    = bufio.NewReaderSize(nil, 64<<10)
		buffers   pairs
		end       int64
	)
	for i := range len(w.header.buffers) / 16 {
		offset, length := w.header.buffers.pair(i)
		stored.Reset(io.NewSectionReader(w.body, offset, length))
		var size int64
		if length > 0 {
			err = binary.Read(stored, binary.LittleEndian, &size)
		}
		var content io.Reader = stored
		switch {
		case err != nil, size == 0:
		case size == -1: // left uncompressed
			size = length - 8
		case w.header.codec == codecLZ4:
			lz4Reader.Reset(stored)
			content = lz4Reader
		default:
			content, err = zstdReader, zstdReader.Reset(stored)
		}
		if size < 0 || size > room-end {
			return ErrTooLarge
		}
		if err == nil {
			_, err = io.CopyN(w.scratch, content, size)
		}
		if errors.Is(err, io.EOF) { // which callers would take for the end of the file
			return errBuffer
		} else if err != nil {
			return err
		}
		buffers = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(buffers, uint64(end)), uint64(size))
		end += size
	}
	w.header.buffers, w.header.body, w.header.compressed = buffers, max(1, end), false
	w.body = io.NewSectionReader(w.scratch, 0, end)
	return nil
}

func (w *windows) close() {
	if w != nil && w.scratch != nil {
		_ = w.scratch.Close() // nothing in it is needed any more
		w.scratch = nil
	}
}
