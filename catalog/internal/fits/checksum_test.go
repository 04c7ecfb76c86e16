package fits

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"
)

// wordSum is the standard's definition, a word at a time.
func wordSum(data []byte) uint32 {
	var sum uint64
	for ; len(data) > 0; data = data[4:] {
		sum += uint64(binary.BigEndian.Uint32(data))
		sum = sum&0xffffffff + sum>>32
	}
	return uint32(sum)
}

func TestChecksumDoesNotDependOnPieces(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	noise := make([]byte, 4000)
	_, _ = random.Read(noise)
	for _, data := range [][]byte{noise, bytes.Repeat([]byte{0xff}, 400), make([]byte, 400)} {
		var sum checksum
		for rest := data; len(rest) > 0; {
			n := min(len(rest), int(random.Uint64()%50))
			_, _ = sum.Write(rest[:n])
			rest = rest[n:]
		}
		if sum.value() != wordSum(data) {
			t.Errorf("got %#x, want %#x", sum.value(), wordSum(data))
		}
	}
}

func TestDataSum(t *testing.T) {
	const rows, heap = "00000001 00000000 00000001 00000004", " 00000005 00000006"
	for _, c := range []struct {
		data, sum string
		whole     bool
	}{
		{rows + heap, "'17'", true},
		{rows + heap, "'  0'", true},
		{rows + heap, "' '", true},
		{rows + heap, "'18'", false},
		{rows + " 00000005 00000007", "'17'", false},
	} {
		got, err := describe(file(twoRows(8, c.data, "TFORM1='PJ'", "DATASUM="+c.sum)), "")
		if c.whole && got != "list[[5] [6]]" || !c.whole && (err == nil || !strings.Contains(err.Error(), "DATASUM")) {
			t.Errorf("%s with %s: got %s, %v", c.data, c.sum, got, err)
		}
	}
}
