package job

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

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
