package schema_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/schema"
)

func Example() {
	columns := arrow.NewSchema([]arrow.Field{
		{Name: "mag_r", Type: arrow.PrimitiveTypes.Float32, Nullable: true},
		{Name: "mag_err_r", Type: arrow.PrimitiveTypes.Float32, Nullable: true},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns, strings.NewReader(`[
		{"mag_r": 21.4, "mag_err_r": 0.05},
		{"mag_r": 99, "mag_err_r": 26.4},
		{"mag_r": null}]`))
	if err != nil {
		log.Fatal(err)
	}

	layout := schema.Layout{Survey: "lsst", Bands: []string{"r"}}
	reading, err := schema.Resolve(columns, layout, schema.Options{})
	if err != nil {
		log.Fatal(err)
	}
	tile := schema.NewTile(layout)
	reading.Normalise(batch, 0, tile)
	batch.Release()
	for row := range tile.N {
		fmt.Printf("%.2f ± %.2f µJy [%s]\n", tile.Flux[0][row], tile.Err[0][row], tile.Flags[row])
	}
	// Output:
	// 10.00 ± 0.46 µJy []
	// 0.00 ± 0.10 µJy [not_detected]
	// 0.00 ± +Inf µJy [band_missing]
}
