package kernel

import (
	"encoding/binary"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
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

var objdump = flag.String("objdump", "", "GNU objdump for arm64, to check the NEON encodings with")

// The generator encodes most NEON instructions itself, and writes beside each what it meant.
func TestNEONEncodings(t *testing.T) {
	if *objdump == "" {
		t.Skip("needs -objdump")
	}
	source, err := os.ReadFile("kernels_arm64.s")
	if err != nil {
		t.Fatal(err)
	}
	words := regexp.MustCompile(`WORD \$0x(\w{8}) // (.*)`).FindAllStringSubmatch(string(source), -1)
	var code []byte
	for _, word := range words {
		bits, _ := strconv.ParseUint(word[1], 16, 32)
		code = binary.LittleEndian.AppendUint32(code, uint32(bits))
	}
	file := filepath.Join(t.TempDir(), "words")
	if err := os.WriteFile(file, code, 0o600); err != nil {
		t.Fatal(err)
	}
	listing, err := exec.CommandContext(t.Context(), *objdump, "-D", "-b", "binary", "-m", "aarch64", file).Output()
	if err != nil {
		t.Fatal(err)
	}
	decoded := regexp.MustCompile(`(?m)^ *\w+:\t\w{8} \t(.*)$`).FindAllStringSubmatch(string(listing), -1)
	if len(words) < 1000 || len(words) != strings.Count(string(source), "WORD") || len(decoded) != len(words) {
		t.Fatalf("found %d words, and decoded %d", len(words), len(decoded))
	}
	for i, word := range words {
		if got := strings.Join(strings.Fields(decoded[i][1]), " "); got != word[2] {
			t.Errorf("%s is %s, want %s", word[1], got, word[2])
		}
	}
}
