// Package model trains, stores and applies a photometric-redshift model.
//
// [Train] or [Load] gives a frozen [Model]. Its [Enricher] turns an Arrow batch of
// photometry into the same rows with their redshifts, types and flags. A row's
// result depends on that row, the model and the options alone.
//
// An error that an option caused, or would cure, is a [setting.Error].
package model

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

// A Model is all that inference needs. It is immutable and safe to share.
type Model struct {
	file  stored.File
	ready *infer.Model
}

// ID is a hash of the model's file. It fixes the model's answers.
func (m *Model) ID() string { return m.file.ID }

// Layout is what the model takes from a row.
func (m *Model) Layout() schema.Layout { return m.ready.Input.Layout() }

// The errors of [Read] and [Load] wrap one of these, unless reading itself failed.
var (
	// ErrNotModel is for a file that does not start as a model does.
	ErrNotModel = stored.ErrNotModel
	// ErrDamaged is for a model that fails its hash, or whose parts do not fit together.
	ErrDamaged = stored.ErrDamaged
	// ErrTooNew is for a model with a format or a field that this version does not know.
	ErrTooNew = stored.ErrTooNew
)

//go:embed builtin
var builtin embed.FS

// BuiltinNames lists the models that [Load] knows by name.
func BuiltinNames() []string { return []string{"sdss", "ubvrih"} }

// Load opens a model file, or the built-in model of that name. Write "./sdss"
// for a file that is named like one.
func Load(nameOrPath string) (*Model, error) {
	var (
		file fs.File
		err  error
	)
	if slices.Contains(BuiltinNames(), nameOrPath) {
		file, err = builtin.Open("builtin/" + nameOrPath + ".model")
	} else if file, err = os.Open(nameOrPath); errors.Is(err, fs.ErrNotExist) {
		hint := "give a file that photoz trained, or one of " + strings.Join(BuiltinNames(), ", ")
		if near := suggest.Closest(nameOrPath, BuiltinNames()); near != "" {
			hint = fmt.Sprintf("did you mean %q?", near)
		}
		return nil, fmt.Errorf("model %q is no built-in model, and the %w; %s", nameOrPath, fs.ErrNotExist, hint)
	}
	if err != nil {
		return nil, fmt.Errorf("model: %w", err)
	}
	defer file.Close()
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("model %q: %w", nameOrPath, err)
	}
	return m, nil
}

// Read reads a model file of this or any earlier release, and checks it against its hash.
func Read(r io.Reader) (*Model, error) {
	file, err := stored.Read(r)
	if err != nil {
		return nil, err
	}
	ready, err := infer.New(file.Model)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return &Model{file, ready}, nil
}

// Write writes the model's file, as it was read.
func (m *Model) Write(w io.Writer) error {
	_, err := io.Copy(w, bytes.NewReader(m.file.Bytes))
	return err
}
