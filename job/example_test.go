package job_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/job"
	"github.com/photoz/photoz/model"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	results := filepath.Join(dir, "redshifts.parquet")
	galaxies := strings.NewReader("id,mag_u,mag_g,mag_r,mag_i,mag_z\n7,19.9,17.95,16.95,16.53,16.2\n")

	m, err := model.Load("sdss")
	if err != nil {
		log.Panic(err)
	}
	enricher, err := m.NewEnricher(model.Options{})
	if err != nil {
		log.Panic(err)
	}
	ctx := context.Background()
	counts, err := job.Estimate(ctx, enricher, []string{catalog.Standard}, results, job.EstimateOptions{Files: catalog.Options{Stdin: galaxies}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(counts.Rows, "row")

	if _, err := job.Convert(ctx, []string{results}, catalog.Standard, job.ConvertOptions{Keep: []string{"id"}}); err != nil {
		log.Panic(err)
	}
	// Output:
	// 1 row
	// id
	// 7
}
