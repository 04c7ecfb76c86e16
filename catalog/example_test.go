package catalog_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
)

// This copies two columns of text to standard output. Paths such as "tiles/" and "out.parquet" work the same way.
func Example() {
	text := strings.NewReader("id;mag_g;mag_r\n1;19,5;18,25\n2;;20,75\n")
	source, err := catalog.Open([]string{catalog.Standard}, catalog.Options{Stdin: text, Decimal: catalog.DecimalComma})
	if err != nil {
		log.Fatal(err)
	}
	defer source.Close()

	var out *catalog.Output
	for batch, err := range source.Batches(func(*arrow.Schema) ([]string, error) { return []string{"id", "mag_r"}, nil }) {
		if err != nil {
			log.Panic(err)
		}
		if out == nil { // there is always a first batch, though it may be empty
			if out, err = catalog.Create(catalog.Standard, batch.Schema()); err != nil {
				log.Panic(err)
			}
			defer out.Discard()
		}
		err = out.Write(batch)
		batch.Release()
		if err != nil {
			log.Panic(err)
		}
	}
	if err := out.Commit(); err != nil {
		log.Panic(err)
	}
	// Output:
	// id,mag_r
	// 1,18.25
	// 2,20.75
}

func ExampleFileError() {
	_, err := catalog.Open([]string{catalog.Standard}, catalog.Options{Stdin: strings.NewReader("<!DOCTYPE html><html>")})
	if failure, ok := errors.AsType[*catalog.FileError](err); ok {
		fmt.Println(failure.Name, errors.Is(err, catalog.ErrFormat))
	}
	// Output: standard input true
}
