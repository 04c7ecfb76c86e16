// Package formattest helps the tests of Parquet and Arrow IPC to write and read files in memory.
package formattest

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/internal/arrowtest"
)

// Format is a file format under test.
type Format struct {
	Name   string
	Create func(io.Writer, *arrow.Schema) (columnar.Writer, error)
	Open   func(columnar.File, memory.Allocator) (columnar.FileReader, error)
}

// Write returns a file of the batches.
func (f Format) Write(t testing.TB, batches ...arrow.RecordBatch) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := f.Create(&out, batches[0].Schema())
	for _, batch := range batches {
		if err == nil {
			err = w.Write(batch)
		}
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// Read returns the chosen columns of a file, or all. mem may be nil.
func (f Format) Read(data []byte, mem memory.Allocator, columns ...string) (batches []arrow.RecordBatch, err error) {
	if mem == nil {
		mem = memory.DefaultAllocator
	}
	r, err := f.Open(bytes.NewReader(data), mem)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for batch, err := range r.Batches(columns) {
		if err != nil {
			arrowtest.Release(batches)
			return nil, err
		}
		batches = append(batches, batch)
	}
	return batches, nil
}

// Check compares a file with want, as arrowtest.Rows spells it.
func (f Format) Check(t *testing.T, data []byte, want string, columns ...string) {
	t.Helper()
	batches, err := f.Read(data, arrowtest.Allocator(t), columns...)
	if err != nil {
		t.Fatal(f.Name, err)
	}
	defer arrowtest.Release(batches)
	if got := arrowtest.Rows(t, batches...); got != want {
		t.Errorf("%s: got\n%.500swant\n%.500s", f.Name, got, want)
	}
}

// RandomBytes returns the same n bytes of noise at every call.
func RandomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	return data
}
