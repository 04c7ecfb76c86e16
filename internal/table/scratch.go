package table

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

const scratchPrefix = ".photoz-scratch-"

// Scratch is a temporary file that Close removes.
type Scratch struct {
	*os.File
	linked bool
}

// NewScratch creates a scratch file in dir, or in the system's temporary folder if dir is "".
func NewScratch(dir string) (*Scratch, error) {
	file, err := os.CreateTemp(dir, scratchPrefix+"*")
	if err != nil {
		return nil, fmt.Errorf("making a temporary file: %w", err)
	}
	// Where an open file can lose its name, not even a killed process leaves it behind.
	return &Scratch{File: file, linked: os.Remove(file.Name()) != nil}, nil
}

// Close closes and removes the file.
func (s *Scratch) Close() error {
	err := s.File.Close()
	if s.linked {
		err = errors.Join(err, os.Remove(s.Name()))
	}
	return err
}

// IsScratchError reports whether err is a failure to make or use a scratch file.
func IsScratchError(err error) bool {
	failure, ok := errors.AsType[*fs.PathError](err)
	return ok && strings.Contains(failure.Path, scratchPrefix)
}
