// Package setting holds the error that the library returns when a setting is
// wrong, or when one would put the fault right.
//
// Such an error calls a setting by its name in the library. A program that
// offers the settings under other names, as the command does with its flags,
// words the error with [Explain].
package setting

import (
	"fmt"
	"slices"
	"strings"
)

// Name is a field of an options struct, such as "ZColumn". Where that alone
// would be unclear, it starts with the struct's name: "ExportOptions.Format".
type Name string

// To returns the setting with a value to give it.
func (n Name) To(value string) Choice { return Choice{n, value} }

// Choice is a setting with a value. A Value of "" stands for the setting alone.
type Choice struct {
	Name  Name
	Value string
}

// String words the choice as the library does.
func (c Choice) String() string {
	if c.Value == "" {
		return string(c.Name)
	}
	return fmt.Sprintf("%s=%q", c.Name, c.Value)
}

// Error is an error whose message names settings.
type Error struct {
	format string
	args   []any
	plain  error
}

// Errorf is [fmt.Errorf] for a message that names settings: pass each as a
// [Name] or a [Choice], to the verb %s. An argument that is itself such an error
// keeps its settings, so a message can be built from parts. The result is an [*Error].
func Errorf(format string, args ...any) error {
	return &Error{format: format, args: args, plain: fmt.Errorf(format, args...)}
}

// Error words the settings as the library does.
func (e *Error) Error() string { return e.plain.Error() }

// Unwrap returns the errors that were given to the verb %w.
func (e *Error) Unwrap() []error { return wrapped(e.plain) }

// Choices lists the settings that the message names, in its order.
func (e *Error) Choices() []Choice {
	var choices []Choice
	Explain(e, func(c Choice) string {
		choices = append(choices, c)
		return ""
	})
	return choices
}

// Explain returns err's message with each setting worded by word. It finds an
// [*Error] under any number of wrappers.
func Explain(err error, word func(Choice) string) string {
	if e, ok := err.(*Error); ok { //nolint:errorlint // wrappers are handled below, each with its own text
		return e.explain(word)
	}
	// A wrapper's text is already fixed, and holds that of each cause in turn.
	var done strings.Builder
	rest := err.Error()
	for _, cause := range wrapped(err) {
		if before, after, found := strings.Cut(rest, cause.Error()); found {
			done.WriteString(before + Explain(cause, word))
			rest = after
		}
	}
	return done.String() + rest
}

func (e *Error) explain(word func(Choice) string) string {
	args := slices.Clone(e.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Name:
			args[i] = word(Choice{Name: arg})
		case Choice:
			args[i] = word(arg)
		case error:
			args[i] = worded(Explain(arg, word))
		}
	}
	return fmt.Errorf(e.format, args...).Error()
}

// worded is a finished message that the verb %w accepts.
type worded string

func (w worded) Error() string { return string(w) }

func wrapped(err error) []error {
	switch err := err.(type) { //nolint:errorlint // one level is wanted
	case interface{ Unwrap() []error }:
		return err.Unwrap()
	case interface{ Unwrap() error }:
		if cause := err.Unwrap(); cause != nil {
			return []error{cause}
		}
	}
	return nil
}
