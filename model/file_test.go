package model_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/model"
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

// Each model in testdata has beside it the answers of the release that wrote it.
// Add a folder for a new format, and never rewrite an old one.
func TestStoredModelsGiveTheirAnswers(t *testing.T) {
	for _, path := range stored(t) {
		file := must(os.ReadFile(strings.TrimSuffix(path, ".model") + ".json"))
		var want []map[string]any
		if err := json.Unmarshal(file, &want); err != nil {
			t.Fatal(err)
		}
		in, _, err := array.RecordFromJSON(memory.DefaultAllocator, mock("sdss", 1, 1).Schema(), bytes.NewReader(file))
		out := table{must(in, err)}.enriched(must(model.Load(path)))
		for row, columns := range want {
			for name, value := range columns {
				if number, ok := value.(float64); ok {
					within(t, path+": "+name, out.floats(name)[row], number-1e-3*(1+number), number+1e-3*(1+number))
				} else if got := out.column(name).ValueStr(row); got != value {
					t.Errorf("%s: %s is %s, want %s", path, name, got, value)
				}
			}
		}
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
		"not a photoz model": []byte("PAR1"), "cut short": file.Bytes()[:20], "format version 3": flipped(8),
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

// useResealed gives a file a true hash, so that only the checks of its content stand between it and the kernels.
func useResealed(file []byte, rows table) (refused bool) {
	if len(file) >= bodyStart {
		sum := sha256.Sum256(file[bodyStart:])
		file = slices.Concat(file[:bodyStart-len(sum)], sum[:], file[bodyStart:])
	}
	m, err := model.Read(bytes.NewReader(file))
	if err != nil {
		return true
	}
	_ = m.Card().String()
	enricher, err := m.NewEnricher(model.Options{})
	if err == nil {
		_, _, err = enricher.Enrich(rows.RecordBatch)
	}
	return err != nil
}

func TestAlteredContentCannotCrash(t *testing.T) {
	rows, random := mock("sdss", 3, 1), rand.New(rand.NewPCG(1, 1))
	for _, path := range stored(t) {
		file, refused := must(os.ReadFile(path)), 0
		for range 400 {
			altered := slices.Clone(file)
			for range 3 {
				altered[random.IntN(len(altered))] = byte(random.Uint32())
			}
			if useResealed(altered, rows) {
				refused++
			}
		}
		within(t, path+": the number refused", float64(refused), 1, 399)
	}
}

func FuzzRead(f *testing.F) {
	rows := mock("sdss", 3, 1)
	for _, path := range stored(f) {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if !useResealed(file, rows) && !bytes.HasPrefix(file, []byte("PHOTOZ")) {
			t.Error("a file without the magic was taken")
		}
	})
}
