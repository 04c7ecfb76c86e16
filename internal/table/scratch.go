package table

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// Scratch is a temporary file that Close removes. Its failures can be told from others with IsScratchError.
type Scratch struct {
	file   *os.File
	linked bool
}

type scratchError struct{ error }

func (e scratchError) Unwrap() error { return e.error }

// IsScratchError reports whether err is a failure to make or use a scratch file.
func IsScratchError(err error) bool { return errors.As(err, new(scratchError)) }

// marked leaves io.EOF as it is, since readers compare it.
func marked[T any](result T, err error) (T, error) {
	if err != nil && !errors.Is(err, io.EOF) {
		err = scratchError{err}
	}
	return result, err
}

// NewScratch creates a scratch file in dir, or in the system's temporary folder if dir is "".
func NewScratch(dir string) (*Scratch, error) {
	file, err := marked(os.CreateTemp(dir, ".photoz-scratch-*"))
	if err != nil {
		return nil, fmt.Errorf("making a temporary file: %w", err)
	}
	// Where an open file can lose its name, not even a killed process leaves it behind.
	return &Scratch{file: file, linked: os.Remove(file.Name()) != nil}, nil
}

func (s *Scratch) Read(p []byte) (int, error)  { return marked(s.file.Read(p)) }
func (s *Scratch) Write(p []byte) (int, error) { return marked(s.file.Write(p)) }

// ReadAt implements io.ReaderAt.
func (s *Scratch) ReadAt(p []byte, offset int64) (int, error) {
	return marked(s.file.ReadAt(p, offset))
}

// Seek implements io.Seeker.
func (s *Scratch) Seek(offset int64, whence int) (int64, error) {
	return marked(s.file.Seek(offset, whence))
}

// Close closes and removes the file.
func (s *Scratch) Close() error {
	err := s.file.Close()
	if s.linked {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	return err
}
