package kernel

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// Mixing legacy SSE with wide registers costs about 100 ns an instruction on Zen 3.
func TestNoLegacySSE(t *testing.T) {
	source, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	vector := regexp.MustCompile(`(?m)^\t(\S+) .*\b[XYZ]\d+\b.*$`).FindAllStringSubmatch(string(source), -1)
	if len(vector) < 1000 {
		t.Fatalf("found only %d vector instructions", len(vector))
	}
	for _, instruction := range vector {
		if !strings.HasPrefix(instruction[1], "V") {
			t.Errorf("not a VEX or EVEX form:%s", instruction[0])
		}
	}
}
