package job

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog"
)

func TestProgressAndCancelling(t *testing.T) {
	const rows = 20_000
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in.csv", []byte("a\n"+strings.Repeat("1\n", rows)), 0o600); err != nil {
		t.Fatal(err)
	}
	var seen [][2]int64
	note := func(done, total int64) { seen = append(seen, [2]int64{done, total}) }
	done, err := Convert(t.Context(), []string{"in.csv"}, "out.fits", ConvertOptions{Progress: note})
	if err != nil || done.Rows != rows || seen[0] != [2]int64{0, rows} || seen[len(seen)-1] != [2]int64{rows, rows} {
		t.Errorf("%+v after %v: %v", done, seen, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = Convert(ctx, []string{"in.csv"}, "cancelled.fits", ConvertOptions{Progress: func(done, _ int64) {
		if done > 0 {
			cancel()
		}
	}})
	if left, _ := os.ReadDir("."); !errors.Is(err, context.Canceled) || len(left) != 2 {
		t.Errorf("%v left %v", err, left)
	}

	for output, want := range map[string]error{"./in.csv": catalog.ErrOverwrite, "out.xlsx": catalog.ErrFormat} {
		if _, err := Convert(t.Context(), []string{"in.csv"}, output, ConvertOptions{}); !errors.Is(err, want) {
			t.Errorf("%s: %v", output, err)
		}
	}
}

func TestSlicesHoldEveryRowOnceAndAreReleased(t *testing.T) {
	for _, wanted := range []int{1, 3, 99} { // the receiver may stop
		mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
		ids := func(yield func(arrow.RecordBatch, error) bool) {
			b := array.NewRecordBuilder(mem, arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, nil))
			defer b.Release()
			for _, some := range [][]int64{{0, 1, 2, 3, 4}, {5, 6}, {}, {7}} {
				if b.Field(0).(*array.Int64Builder).AppendValues(some, nil); !yield(b.NewRecordBatch(), nil) {
					return
				}
			}
		}
		var got []string
		for batch, err := range sliced(ids, 2) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, batch.Column(0).String())
			if batch.Release(); len(got) == wanted {
				break
			}
		}
		if want := []string{"[0 1]", "[2 3]", "[4]", "[5 6]", "[]", "[7]"}; !slices.Equal(got, want[:min(wanted, len(want))]) {
			t.Errorf("got %v", got)
		}
		mem.AssertSize(t, 0)
	}
}
