package model_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/fxamacker/cbor/v2"

	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

const bodyStart = 8 + 4 + sha256.Size

func stored(t testing.TB) []string {
	t.Helper()
	paths := must(filepath.Glob("testdata/format-*/*.model"))
	if len(paths) < 3 {
		t.Fatalf("the stored models are %v", paths)
	}
	return paths
}

// Each model in testdata has beside it the output of the release that wrote it, for rows with
// every flag that it could raise. Add a folder for a new format, and never rewrite an old one.
func TestStoredModelsGiveTheirAnswers(t *testing.T) {
	for _, path := range stored(t) {
		want := read(strings.TrimSuffix(path, ".model") + ".answers.parquet")
		var o model.Options
		for _, field := range want.Schema().Fields() {
			if !slices.Contains(schema.OutputColumns(), field.Name) {
				o.Keep = append(o.Keep, field.Name)
			}
		}
		if want.has("ebv") {
			o.Input.EBV = "ebv"
		}
		m := must(model.Load(path))
		got := want.through(m, o)
		flags := want.floats("photoz_flags")
		if got.NumCols() != want.NumCols() {
			t.Fatalf("%s gives the columns %s", path, got.Schema())
		}
		for _, field := range want.Schema().Fields() {
			if field.Name == "z_ann_scatter" && m.Card().Members == 1 {
				continue // it was 0, and is null
			}
			for row := range int(want.NumRows()) {
				a, b := got.column(field.Name), want.column(field.Name)
				if !agree(numbersAt(a, row), numbersAt(b, row), field.Name == "z_ann" && schema.Flags(flags[row])&schema.FlagDisagree != 0) || numbersAt(b, row) == nil && a.ValueStr(row) != b.ValueStr(row) {
					t.Errorf("%s, row %d: %s is %s, want %s", path, row, field.Name, a.ValueStr(row), b.ValueStr(row))
				}
			}
		}
	}
}

// numbersAt gives a row's floats, or nil if it is null or of another type.
func numbersAt(column arrow.Array, row int) []float32 {
	switch c := column.(type) {
	case *array.Float32:
		if c.IsValid(row) {
			return []float32{c.Value(row)}
		}
	case *array.List:
		if start, end := c.ValueOffsets(row); c.IsValid(row) {
			return c.ListValues().(*array.Float32).Float32Values()[start:end]
		}
	}
	return nil
}

// agree allows for another instruction set, which can move a far quantile of a thin tail, and
// by more a median that lies between two peaks: the release's own portable kernels do.
func agree(got, want []float32, betweenPeaks bool) bool {
	tolerance := map[bool]float64{false: 1e-3, true: 5e-3}[betweenPeaks]
	return slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance*(1+math.Abs(float64(b))) })
}

func TestAnUnknownFieldIsRefused(t *testing.T) {
	for _, path := range stored(t) {
		file := must(os.ReadFile(path))
		var body map[string]cbor.RawMessage
		if err := cbor.Unmarshal(file[bodyStart:], &body); err != nil {
			t.Fatal(err)
		}
		body["later"] = must(cbor.Marshal(1))
		if _, err := model.Read(resealed(slices.Concat(file[:bodyStart], must(cbor.Marshal(body))))); !errors.Is(err, model.ErrTooNew) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAModelCannotBeChanged(t *testing.T) {
	m := must(model.Load("sdss"))
	before := m.Card().String()
	card, layout := m.Card(), m.Layout()
	card.Bands[0], card.Types[0], card.Filters[0], card.ZeroPoints[0], layout.Bands[1] = "x", "x", "x", 9, "y"
	if m.Card().String() != before {
		t.Errorf("the card is now\n%s", m.Card())
	}
}

func TestDamageIsNamed(t *testing.T) {
	var file bytes.Buffer
	if err := sdss().Write(&file); err != nil {
		t.Fatal(err)
	}
	flipped := func(at int) []byte {
		damaged := slices.Clone(file.Bytes())
		damaged[at] ^= 2
		return damaged
	}
	for want, damaged := range map[string][]byte{
		"not a photoz model": []byte("PAR1"), "cut short": file.Bytes()[:20], "format version 513": slices.Concat(file.Bytes()[:8], []byte{1, 2}, file.Bytes()[10:]),
		"does not match its hash": flipped(5000), "it is damaged": file.Bytes()[:file.Len()-1],
	} {
		if _, err := model.Read(bytes.NewReader(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if again := must(model.Read(&file)); again.ID() != sdss().ID() {
		t.Error("a model changes when it is written and read")
	}
	if _, err := model.Load("sdsss"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), `did you mean "sdss"`) {
		t.Errorf("a misspelt model gave %v", err)
	}
}

// resealed gives a file a true hash, so that only the checks of its content stand between it and the kernels.
func resealed(file []byte) io.Reader {
	if len(file) >= bodyStart {
		sum := sha256.Sum256(file[bodyStart:])
		file = slices.Concat(file[:bodyStart-len(sum)], sum[:], file[bodyStart:])
	}
	return bytes.NewReader(file)
}

// useResealed checks that a file is refused with a known cause, or else is whole: it is
// written back as it came, and answers every row in the same way twice.
func useResealed(t *testing.T, file []byte, rows table) (refused bool) {
	t.Helper()
	m, err := model.Read(resealed(file))
	if err != nil {
		if !errors.Is(err, model.ErrNotModel) && !errors.Is(err, model.ErrDamaged) && !errors.Is(err, model.ErrTooNew) {
			t.Errorf("an error of no known kind: %v", err)
		}
		return true
	}
	var written bytes.Buffer
	if err := m.Write(&written); err != nil || !bytes.Equal(written.Bytes(), must(io.ReadAll(resealed(file)))) {
		t.Errorf("the model was not written as it was read: %v", err)
	}
	if strings.ContainsRune(m.Card().String(), '\x1b') {
		t.Error("the card can act on a terminal")
	}
	enricher := must(m.NewEnricher(model.Options{}))
	first, _, err := enricher.Enrich(rows.RecordBatch)
	if err != nil { // such as a band of another name
		return true
	}
	second, _, err := enricher.Enrich(rows.RecordBatch)
	if err != nil || first.NumRows() != rows.NumRows() || !array.RecordApproxEqual(first, second, array.WithNaNsEqual(true), array.WithAbsTolerance(0)) {
		t.Errorf("%d rows gave %d, or other answers the second time: %v", rows.NumRows(), first.NumRows(), err)
	}
	return false
}

func TestAlteredContentCannotCrash(t *testing.T) {
	rows, random := mock("sdss", 3, 1), rand.New(rand.NewPCG(1, 1))
	for _, path := range stored(t) {
		file, refused := must(os.ReadFile(path)), 0
		for range 150 {
			altered := slices.Clone(file)
			for range 3 {
				altered[random.IntN(len(altered))] = byte(random.Uint32())
			}
			if useResealed(t, altered, rows) {
				refused++
			}
		}
		within(t, path+": the number refused", float64(refused), 1, 150)
	}
}

func FuzzRead(f *testing.F) {
	rows := mock("sdss", 3, 1)
	for _, path := range stored(f) {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		useResealed(t, file, rows)
	})
}
