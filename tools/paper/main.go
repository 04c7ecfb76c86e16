// Command paper repeats the experiments of Firth, Lahav & Somerville (2003) and writes
// docs/paper.md with its figures. Run it from the root of the checkout:
//
//	go run ./tools/paper
package main

import (
	"bytes"
	"context"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"text/template"

	"github.com/photoz/photoz/internal/kernel"
)

//go:embed paper.md.tmpl
var page string

// A study runs the experiments. Its exported fields are what the page shows.
type study struct {
	data, docs  string
	varied, cww mock

	Kernel        string
	Split         [3]float64
	Architectures []architectureResult
	Iterations    []iterationResult
	Sizes         []sizeResult
	Varied, CWW   comparison
	Types         typeResult
	Noise         []noiseResult
	SDSS          map[string]sdssResult
}

func main() {
	log.SetFlags(0)
	s := &study{Kernel: kernel.Path()}
	flag.StringVar(&s.data, "data", "../shared/data", "the `folder` of the public catalogues")
	flag.StringVar(&s.docs, "docs", "docs", "the `folder` to write to")
	flag.Parse()
	if err := s.run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func (s *study) run(ctx context.Context) (err error) {
	if err = os.MkdirAll(filepath.Join(s.docs, "img"), 0o750); err != nil {
		return err
	}
	if s.varied, err = newMock(false); err != nil {
		return err
	}
	if s.cww, err = newMock(true); err != nil {
		return err
	}
	for _, step := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"§8, SDSS", s.sdss}, // first, since it needs files that may be absent
		{"§4.1 and §4.2, iterations and architectures", s.architectures},
		{"§4.3, training-set size", s.sizes},
		{"§5 to §7, templates, noise and types", s.againstTemplates},
	} {
		log.Print(step.name)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	var text bytes.Buffer
	formats := template.FuncMap{
		"f3":      func(x float64) string { return fmt.Sprintf("%.3f", x) },
		"percent": func(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) },
	}
	if err := template.Must(template.New("").Funcs(formats).Option("missingkey=error").Parse(page)).Execute(&text, s); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.docs, "paper.md"), text.Bytes(), 0o644)
}
