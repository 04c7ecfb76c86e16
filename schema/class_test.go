package schema

import (
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestClassSpellings(t *testing.T) {
	text := arrow.BinaryTypes.String
	want := []Class{ClassGalaxy, ClassQuasar, ClassStar, ClassUnknown}
	for _, c := range []column{
		typed("class", text, `["GALAXY", "QSO", "STAR", null]`),
		typed("class", text, `["Galaxy", " quasar", "star\u0000\u0000", "UNKNOWN"]`),
		typed("class", text, `["G", "Q", "S", ""]`),
		typed("class", text, `["b'GALAXY'", "b'QSO   '", "b'STAR  '", "b''"]`),
		// "GALAXY", "QSO   ", "STAR" and two NULs, and six NULs.
		typed("class", &arrow.FixedSizeBinaryType{ByteWidth: 6}, `["R0FMQVhZ", "UVNPICAg", "U1RBUgAA", "AAAAAAAA"]`),
	} {
		if got, err := ReadClasses(newBatch(t, nil, c), ""); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", c.json, got, err)
		}
	}
	for _, c := range []column{typed("class", text, `["AGN"]`), typed("class", text, `["QSO?"]`), floats("class", 1)} {
		_, err := ReadClasses(newBatch(t, nil, c), "")
		wantError(t, err, "GALAXY, QSO or STAR")
	}
}

func TestAStarNeedsNoRedshift(t *testing.T) {
	stars := typed("class", arrow.BinaryTypes.String, `["STAR", "STAR"]`)
	if labels, err := ReadLabels(newBatch(t, nil, stars), oneBand, Options{}); err != nil || !slices.Equal(labels.Z, []float64{0, 0}) {
		t.Errorf("got %v, %v", labels.Z, err)
	}
	mixed := typed("class", arrow.BinaryTypes.String, `["STAR", "QSO"]`)
	if _, err := ReadLabels(newBatch(t, nil, mixed), oneBand, Options{}); !errors.Is(err, ErrNoRedshift) {
		t.Errorf("a quasar without a redshift: got %v", err)
	}
}

func TestRedshiftSentinels(t *testing.T) {
	for usable, values := range map[bool][]float64{
		true:  {-0.003, 0, 9.51, 9.94, 10, 10.56, 14.44},
		false: {-1, -9.99, -99, 9.9, 9.99, 9.999, 9.9999, 99, 99.99, 999, nan, inf},
	} {
		for _, z := range values {
			if UsableRedshift(z) != usable || UsableRedshift(float64(float32(z))) != usable {
				t.Errorf("%g: want usable = %t", z, usable)
			}
		}
	}
}
