package model

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/photoz/photoz/internal/suggest"
)

// A model file is the magic, the format version as a little-endian uint32, the
// SHA-256 of the body, and the body: contents, in CBOR.
const (
	magic         = "PHOTOZ\r\n"
	formatVersion = 1
	headerSize    = len(magic) + 4 + sha256.Size
	maxFileSize   = 1 << 30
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
		hint := "give a file that `photoz train` wrote, or one of " + strings.Join(BuiltinNames(), ", ")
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

// ErrNotModel is wrapped by the error for a file that does not start as a model does.
var ErrNotModel = errors.New("it is not a photoz model")

// Read reads a model file, and checks it against its hash.
func Read(r io.Reader) (*Model, error) {
	var file bytes.Buffer
	if _, err := io.CopyN(&file, r, int64(headerSize)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !bytes.HasPrefix(file.Bytes(), []byte(magic)) {
		return nil, fmt.Errorf("%w: make one with `photoz train`", ErrNotModel)
	}
	if _, err := file.ReadFrom(io.LimitReader(r, maxFileSize)); err != nil {
		return nil, err
	}
	return decode(file.Bytes())
}

func decode(file []byte) (*Model, error) {
	const remedy = "copy it again, or train it anew"
	if len(file) < headerSize {
		return nil, errors.New("it is damaged: it is cut short; " + remedy)
	}
	if version := binary.LittleEndian.Uint32(file[len(magic):]); version != formatVersion {
		return nil, fmt.Errorf("it has format version %d, and this photoz reads version %d: upgrade photoz, unless the file is damaged", version, formatVersion)
	}
	sum := sha256.Sum256(file[headerSize:])
	if !bytes.Equal(sum[:], file[headerSize-sha256.Size:headerSize]) {
		return nil, errors.New("it is damaged: its content does not match its hash; " + remedy)
	}
	mode, err := cbor.DecOptions{MaxArrayElements: maxFileSize / 4, NaN: cbor.NaNDecodeForbidden}.DecMode()
	if err != nil {
		return nil, err
	}
	var c contents
	if err := mode.Unmarshal(file[headerSize:], &c); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	m, err := assemble(c)
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	m.id, m.file = hex.EncodeToString(sum[:8]), file
	return m, nil
}

// freeze passes contents through the file format, so that a model just trained
// is exactly the one that will be loaded.
func freeze(c contents) (*Model, error) {
	mode, err := cbor.EncOptions{Sort: cbor.SortCoreDeterministic}.EncMode()
	if err != nil {
		return nil, err
	}
	body, err := mode.Marshal(c)
	if err != nil {
		return nil, err
	}
	return decode(seal(body))
}

func seal(body []byte) []byte {
	sum := sha256.Sum256(body)
	return slices.Concat(binary.LittleEndian.AppendUint32([]byte(magic), formatVersion), sum[:], body)
}

// Write writes the model's file.
func (m *Model) Write(w io.Writer) error {
	_, err := w.Write(m.file)
	return err
}
