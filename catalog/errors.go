package catalog

import (
	"errors"
	"fmt"

	"github.com/photoz/photoz/setting"
)

// Kinds of error, for [errors.Is]. One that a setting would put right is also a [*setting.Error].
var (
	// ErrFormat is a file in a format that is not read, or an output name that gives none.
	ErrFormat = errors.New("unsupported format")
	// ErrFolder is a folder whose rows cannot be told for sure: it has no catalogue, lacks a part, or may hold one twice.
	ErrFolder = errors.New("unclear folder")
	// ErrMismatch is a file whose columns or metadata do not fit those of the files before it.
	ErrMismatch = errors.New("files do not fit together")
	// ErrOption is an option with a value that it does not take, or one that applies to none of the files.
	ErrOption = errors.New("unusable option")
	// ErrOverwrite is an output that is also an input.
	ErrOverwrite = errors.New("output is an input")
)

// FileError is a fault in one file or folder.
type FileError struct {
	Name string // the path, or "standard input" or "standard output"
	Err  error
}

func (e *FileError) Error() string { return e.Name + ": " + e.Err.Error() }

// Unwrap returns the fault, without the name.
func (e *FileError) Unwrap() error { return e.Err }

// inFile returns nil for nil.
func inFile(name string, err error) error {
	if err == nil {
		return nil
	}
	return &FileError{name, err}
}

// kindError gives an error one of the kinds above, and leaves its message as it is.
type kindError struct {
	error
	kind error
}

func (e kindError) Is(target error) bool { return target == e.kind }
func (e kindError) Unwrap() error        { return e.error }

// errorOf is fmt.Errorf for an error of one of the kinds above.
func errorOf(kind error, format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), kind}
}

// settingErrorOf is errorOf for a message that names settings.
func settingErrorOf(kind error, format string, args ...any) error {
	return kindError{setting.Errorf(format, args...), kind}
}
