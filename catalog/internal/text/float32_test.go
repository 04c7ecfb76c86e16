package text

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

func TestFloat32IsWrittenAsStrconvWritesIt(t *testing.T) {
	values := []float32{0.1, 0.3, 1.5, 100, 1234567, 99999.99, 0.001, 17.95, 8388607.5}
	for raw := uint32(0); raw < 1<<32-4099; raw += 4099 {
		values = append(values, math.Float32frombits(raw))
	}
	for thousandths := range 50_000 {
		values = append(values, float32(thousandths)/1000)
	}
	texts := strings.Split(string(appendFloat32s(nil, values, ',', false)), ",")
	for i, value := range values {
		want := strconv.FormatFloat(float64(value), 'e', -1, 32)
		switch size := math.Abs(float64(value)); {
		case size == 0 || size >= 1e-4 && size < 1e7:
			if want = strconv.FormatFloat(float64(value), 'f', -1, 32); !strings.Contains(want, ".") {
				want += ".0"
			}
		case !(size <= math.MaxFloat32):
			want = strings.ToLower(strings.TrimPrefix(want, "+"))
		}
		if texts[i] != want {
			t.Fatalf("%b is written as %s, want %s", value, texts[i], want)
		}
	}
}
