// Command builtin trains the built-in models. Run it from the root of the checkout:
//
//	go run ./tools/builtin [-data DIR] [NAME...]
package main

import (
	"context"
	"flag"
	"fmt"
	"iter"
	"log"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/atomicfile"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
)

func main() {
	data := flag.String("data", "../shared/data", "the `folder` of the public catalogues")
	flag.Parse()
	log.SetFlags(0)

	names := flag.Args()
	if len(names) == 0 {
		names = model.BuiltinNames()
	}
	for _, name := range names {
		if err := train(name, *data); err != nil {
			log.Fatal(err)
		}
	}
}

func train(name, data string) error {
	if name == "sdss" {
		return build(sdssRows(data), model.TrainOptions{
			Survey: "sdss", Seed: 1, Compact: true, Epochs: 500, ZMax: 6,
			Note: "SDSS model photometry of galaxies, quasars and stars with spectra, dereddened",
		})
	}
	mock, err := simulate.New(simulate.Options{Survey: name, Rows: 50_000, Seed: 1})
	if err != nil {
		return err
	}
	return build(mock.Batches(), model.TrainOptions{Survey: name, Seed: 1, Note: "trained on SIMULATED galaxies: for trials, not for science"})
}

func build(batches iter.Seq2[arrow.RecordBatch, error], o model.TrainOptions) error {
	m, err := model.Train(context.Background(), batches, o)
	if err != nil {
		return err
	}
	fmt.Println(m.Card())
	out, err := atomicfile.Create(filepath.Join("model", "builtin", o.Survey+".model"))
	if err != nil {
		return err
	}
	defer out.Discard()
	if err := m.Write(out); err != nil {
		return err
	}
	return out.Commit()
}
