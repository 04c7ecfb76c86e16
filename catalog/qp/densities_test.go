package qp_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/catalog/qp"
)

// column gives the named column of a small file as text.
func column(t *testing.T, path, name string) (text string) {
	t.Helper()
	source, err := catalog.Open([]string{path}, catalog.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	for batch, err := range source.Batches(func(*arrow.Schema) ([]string, error) { return []string{name}, nil }) {
		if err != nil {
			t.Fatal(err)
		}
		text += batch.Column(0).String()
		batch.Release()
	}
	return text
}

func TestWriteDensities(t *testing.T) {
	for _, c := range []struct {
		densities          [][]float64
		form, column, want string
	}{
		{[][]float64{{30, 10}, {0, 0}, {0, 7}}, `["hist"]`, "pdfs", "[[1.5 0.5] [0.75 1.25] [0 2]]"},
		{[][]float64{{0, 5, 0}, {1, -1, 2}, {3, 3, 3}}, `["interp"]`, "yvals", "[[0 2 0] [0.5 1.5 0.5] [1 1 1]]"},
	} {
		stem := filepath.Join(t.TempDir(), "nz")
		if err := qp.WriteDensities(stem+".pq", []float64{0, 0.5, 1}, c.densities, nil); err != nil {
			t.Fatal(err)
		}
		form, got, has := column(t, stem+"meta.pq", "pdf_name"), column(t, stem+"data.pq", c.column), column(t, stem+"ancil.pq", qp.HasPDF)
		if form != c.form || got != c.want || has != "[true false true]" {
			t.Errorf("%v gave %s %s %s, want %s %s", c.densities, form, got, has, c.form, c.want)
		}
	}
}

func TestWriteDensitiesRefusesWhatQPWouldMisread(t *testing.T) {
	dir := t.TempDir()
	for _, z := range [][]float64{{0, 1, 3}, {2, 1, 0}, {0, 1, 2, 3, 4}, nil} {
		if qp.WriteDensities(filepath.Join(dir, "nz.pq"), z, [][]float64{{1, 2, 3}}, nil) == nil {
			t.Errorf("three values were accepted at %v", z)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
