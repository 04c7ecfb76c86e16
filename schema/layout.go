package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/suggest"
)

// The most bands and extra inputs that a model can have.
const (
	MaxBands  = 128
	MaxExtras = 128
)

// Layout is what a model takes from a row. It is stored in the model as JSON.
type Layout struct {
	// Survey is the preset's name, or "".
	Survey string   `json:"survey,omitempty"`
	Bands  []string `json:"bands"`
	// Extras are numeric columns that the networks see beside the bands.
	Extras []string `json:"extras,omitempty"`
	// Depth is each band's 1σ flux in µJy. It is nil while training.
	Depth []float32 `json:"depth,omitempty"`
	// Training is how the training file was read. [NewLayout] sets it.
	Training Training `json:"training,omitzero"`
}

// Training remembers how a training file was read. A later file is read by the
// same column names if it has them. A unit, magnitude system or extinction
// correction that had to be declared is never assumed again, but asked for.
type Training struct {
	// Pattern is the spelling that was read.
	Pattern string `json:"pattern,omitempty"`
	Options
}

// NewLayout returns the layout of a model to be trained on a catalogue with
// this schema. survey is a preset's name or "". Bands declared missing are left
// out of the model.
func NewLayout(s *arrow.Schema, survey string, extras []string, o Options) (Layout, error) {
	l, err := chooseBands(s, survey, o)
	if err != nil {
		return Layout{}, err
	}
	l.Extras = extras
	all := l
	for _, name := range o.MissingBands {
		b, err := all.Band(name)
		if err != nil {
			return Layout{}, fmt.Errorf("--missing-band: %w", err)
		}
		l.Bands = slices.DeleteFunc(slices.Clone(l.Bands), func(band string) bool { return band == all.Bands[b] })
	}
	l.Training.MissingBands, l.Training.Bands = o.MissingBands, o.Bands
	r, err := Resolve(s, l, o)
	if err != nil {
		return Layout{}, err
	}
	o.MagSystem = r.unusualSystem
	o.SkipUnitCheck, o.WeightColumn, o.TypeColumn, o.ClassColumn = false, "", "", ""
	l.Training = Training{Pattern: r.pattern, Options: o}
	return l, nil
}

func chooseBands(s *arrow.Schema, survey string, o Options) (Layout, error) {
	if survey == "" {
		bands, err := FindBands(s, o)
		return Layout{Bands: bands}, err
	}
	preset, err := Preset(survey)
	if err != nil {
		return Layout{}, err
	}
	l := preset.Layout()
	if len(o.Bands) == 0 {
		return l, nil
	}
	var chosen []string
	for _, name := range o.Bands {
		b, err := l.Band(name)
		if err != nil {
			return Layout{}, fmt.Errorf("--bands: %w", err)
		}
		chosen = append(chosen, l.Bands[b])
	}
	l.Bands = slices.DeleteFunc(l.Bands, func(band string) bool { return !slices.Contains(chosen, band) })
	return l, nil
}

// Band returns the index of a band, named exactly or, where that leaves no
// doubt, in another letter case.
func (l Layout) Band(name string) (int, error) {
	name = strings.TrimSpace(name)
	if i := slices.Index(l.Bands, name); i >= 0 {
		return i, nil
	}
	same := func(band string) bool { return strings.EqualFold(band, name) }
	if i := slices.IndexFunc(l.Bands, same); i >= 0 && !slices.ContainsFunc(l.Bands[i+1:], same) {
		return i, nil
	}
	return 0, fmt.Errorf("there is no band %q%s: the bands are %s", name, suggest.Hint(name, l.Bands), strings.Join(l.Bands, ", "))
}

// Validate reports a layout that no catalogue could be read by.
func (l Layout) Validate() error {
	switch {
	case len(l.Bands) == 0:
		return errors.New("there are no bands to read")
	case len(l.Bands) > MaxBands:
		return fmt.Errorf("%d bands are more than the limit of %d: choose some with --bands", len(l.Bands), MaxBands)
	case len(l.Extras) > MaxExtras:
		return fmt.Errorf("%d extra inputs are more than the limit of %d", len(l.Extras), MaxExtras)
	case len(l.Depth) != 0 && len(l.Depth) != len(l.Bands):
		return fmt.Errorf("there are %d depths for %d bands", len(l.Depth), len(l.Bands))
	}
	for _, names := range [][]string{l.Bands, l.Extras} {
		for i, name := range names {
			if name == "" || slices.Contains(names[:i], name) {
				return fmt.Errorf("bands and extra inputs need distinct names, not %q", names)
			}
		}
	}
	_, err := l.survey()
	return err
}

// survey returns the preset, or a nameless survey of AB magnitudes.
func (l Layout) survey() (Survey, error) {
	if l.Survey == "" {
		return Survey{MagSystem: SystemAB}, nil
	}
	s, err := Preset(l.Survey)
	if err != nil {
		return Survey{}, err
	}
	for _, band := range l.Bands {
		if _, ok := bandNamed(s.Bands, band); !ok {
			return Survey{}, fmt.Errorf("survey %s has no band %q", s.Name, band)
		}
	}
	return s, nil
}
