package stored

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// A model file is the magic, the format version as a little-endian uint32, the
// SHA-256 of the body, and the body in CBOR.
const (
	magic       = "PHOTOZ\r\n"
	Version     = 2
	headerSize  = len(magic) + 4 + sha256.Size
	maxFileSize = 1 << 30
)

// Why a file cannot be read.
var (
	ErrNotModel = errors.New("it is not a photoz model")
	ErrDamaged  = errors.New("it is damaged")
	ErrTooNew   = errors.New("upgrade photoz, unless the file is damaged")
)

// A File is a model, and the bytes that it was read from.
type File struct {
	Model   *Model // in the current format, whatever Version is
	Bytes   []byte
	Version int
	ID      string
}

// Read reads a file of any format so far, and checks it against its hash.
func Read(r io.Reader) (File, error) {
	var file bytes.Buffer
	if _, err := io.CopyN(&file, r, int64(headerSize)); err != nil && !errors.Is(err, io.EOF) {
		return File{}, err
	}
	if !bytes.HasPrefix(file.Bytes(), []byte(magic)) {
		return File{}, ErrNotModel
	}
	if _, err := file.ReadFrom(io.LimitReader(r, maxFileSize)); err != nil {
		return File{}, err
	}
	return decode(file.Bytes())
}

func decode(file []byte) (f File, err error) {
	const remedy = "copy it again, or train it anew"
	if len(file) < headerSize {
		return f, fmt.Errorf("%w: it is cut short; %s", ErrDamaged, remedy)
	}
	body, sum := file[headerSize:], sha256.Sum256(file[headerSize:])
	f = File{Bytes: file, Version: int(binary.LittleEndian.Uint32(file[len(magic):])), ID: hex.EncodeToString(sum[:8])}
	switch {
	case f.Version < 1 || f.Version > Version:
		return f, fmt.Errorf("it has format version %d, and this photoz reads 1 to %d: %w", f.Version, Version, ErrTooNew)
	case !bytes.Equal(sum[:], file[headerSize-sha256.Size:headerSize]):
		return f, fmt.Errorf("%w: its content does not match its hash; %s", ErrDamaged, remedy)
	case f.Version == 1:
		f.Model, err = readFormat1(body)
	default:
		f.Model = new(Model)
		err = unmarshal(body, f.Model)
	}
	if _, unknown := errors.AsType[*cbor.UnknownFieldError](err); unknown {
		return f, fmt.Errorf("it has a field that this photoz does not know (%w): %w", err, ErrTooNew)
	}
	if err != nil {
		return f, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return f, nil
}

// unmarshal refuses an unknown field, since to skip one could change an answer.
func unmarshal(body []byte, into any) error {
	mode, err := cbor.DecOptions{
		MaxArrayElements: maxFileSize / 4, NaN: cbor.NaNDecodeForbidden, DupMapKey: cbor.DupMapKeyEnforcedAPF,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField, FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
	}.DecMode()
	if err != nil {
		return err
	}
	return mode.Unmarshal(body, into)
}

// Encode gives the bytes of a model's file. The same model always gives the same bytes.
func Encode(m *Model) ([]byte, error) {
	mode, err := cbor.EncOptions{Sort: cbor.SortCoreDeterministic}.EncMode()
	if err != nil {
		return nil, err
	}
	body, err := mode.Marshal(m)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(body)
	return slices.Concat(binary.LittleEndian.AppendUint32([]byte(magic), Version), sum[:], body), nil
}

// Floats is a long array, stored as one string of little-endian float32, which is quick to load.
type Floats []float32

// MarshalBinary implements encoding.BinaryMarshaler.
func (f Floats) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, []float32(f))
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (f *Floats) UnmarshalBinary(data []byte) error {
	*f = make(Floats, len(data)/4)
	n, err := binary.Decode(data, binary.LittleEndian, []float32(*f))
	if err == nil && (n != len(data) || slices.ContainsFunc(*f, func(x float32) bool { return math.IsNaN(float64(x)) })) {
		return errors.New("an array of numbers is cut short, or holds NaN")
	}
	return err
}
