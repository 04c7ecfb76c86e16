package schema

// NotNumericError is a column that should hold numbers, and does not.
type NotNumericError struct {
	Column string
	Err    error // the whole message
}

func (e *NotNumericError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *NotNumericError) Unwrap() error { return e.Err }

// NotNumeric returns Column, so that the reader of a file can add the cell that made it text.
func (e *NotNumericError) NotNumeric() string { return e.Column }
