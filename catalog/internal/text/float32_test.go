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
	written := 0
	for _, value := range values {
		var text [float32Room]byte
		got, want := text[:putFloat32(&text, value)], ""
		if len(got) > 0 {
			written++
			if want = strconv.FormatFloat(float64(value), 'f', -1, 32); !strings.Contains(want, ".") {
				want += ".0"
			}
		}
		if string(got) != want {
			t.Fatalf("%b is written as %s, want %s", value, got, want)
		}
	}
	if written < 150_000 {
		t.Errorf("only %d values were written", written)
	}
}
