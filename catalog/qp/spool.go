package qp

import (
	"bufio"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/atomicfile"
)

// spool keeps rows of one width on disk, to be read more than once. A missing row is stored as NaN.
type spool struct {
	file    *atomicfile.File // never committed
	out     *bufio.Writer
	missing []float32
}

// newSpool makes its temporary file beside path.
func newSpool(path string, width int) (*spool, error) {
	file, err := atomicfile.Create(path)
	if err != nil {
		return nil, err
	}
	return &spool{file, bufio.NewWriterSize(file, 1<<16), slices.Repeat([]float32{float32(math.NaN())}, width)}, nil
}

// add takes nil for a missing row.
func (s *spool) add(row []float32) error {
	if row == nil {
		row = s.missing
	}
	_, err := s.out.Write(arrow.Float32Traits.CastToBytes(row))
	return err
}

// each lends visit every row in turn.
func (s *spool) each(visit func(row []float32) error) error {
	if err := s.out.Flush(); err != nil {
		return err
	}
	in, buffer := bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), 1<<16), make([]float32, len(s.missing))
	for {
		if _, err := io.ReadFull(in, arrow.Float32Traits.CastToBytes(buffer)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		row := buffer
		if math.IsNaN(float64(row[0])) {
			row = nil
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func (s *spool) discard() { s.file.Discard() }
