package model_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/model"
)

func Example() {
	var fields []arrow.Field
	for _, band := range []string{"u", "g", "r", "i", "z"} {
		fields = append(fields, arrow.Field{Name: "mag_" + band, Type: arrow.PrimitiveTypes.Float32})
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil),
		strings.NewReader(`[{"mag_u": 19.9, "mag_g": 17.95, "mag_r": 16.95, "mag_i": 16.53, "mag_z": 16.2}]`))
	if err != nil {
		log.Fatal(err)
	}

	m, err := model.Load("sdss")
	if err != nil {
		log.Fatal(err)
	}
	enricher, err := m.NewEnricher(model.Options{})
	if err != nil {
		log.Fatal(err)
	}
	out, _, err := enricher.Enrich(batch)
	if err != nil {
		log.Fatal(err)
	}
	z := out.Column(out.Schema().FieldIndices("z_phot")[0]).(*array.Float32)
	fmt.Printf("z = %.1f\n", z.Value(0))
	out.Release()
	// Output: z = 0.1
}
