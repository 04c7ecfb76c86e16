package table

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestScratchErrorsAreToldByType(t *testing.T) {
	_, notMade := NewScratch(filepath.Join(t.TempDir(), "absent"))
	scratch, err := NewScratch(t.TempDir())
	if err != nil || scratch.Close() != nil {
		t.Fatal(err)
	}
	_, notWritten := scratch.Write([]byte{1})
	_, other := os.Open(filepath.Join(t.TempDir(), ".photoz-scratch-1.parquet"))
	if !IsScratchError(notMade) || !IsScratchError(fmt.Errorf("wrapped: %w", notWritten)) || IsScratchError(other) {
		t.Errorf("misjudged one of: %v; %v; %v", notMade, notWritten, other)
	}
}
