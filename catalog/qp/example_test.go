package qp_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog/qp"
	"github.com/photoz/photoz/schema"
)

func Example() {
	// An enricher's batches have such a column and metadata.
	grid := arrow.MetadataFrom(map[string]string{schema.MetaZGrid: "[0, 1, 2]"})
	enriched := arrow.NewSchema([]arrow.Field{{Name: schema.ColumnZPDF, Type: arrow.ListOf(arrow.PrimitiveTypes.Float32), Nullable: true}}, &grid)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, enriched, strings.NewReader(`[{"z_pdf": [0, 1, 0]}, {"z_pdf": null}]`))
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	ensemble, err := qp.Create(filepath.Join(dir, "pdfs.pq"), enriched, qp.Grid)
	if err != nil {
		log.Panic(err)
	}
	defer ensemble.Discard()
	if err := ensemble.Write(batch); err != nil {
		log.Panic(err)
	}
	fmt.Println(ensemble.Commit(), ensemble.StandIns())
	// Output: <nil> 1
}
