package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/setting"
)

// The most bands and extra inputs that a model can have.
const (
	MaxBands  = 128
	MaxExtras = 128
)

// Layout is what a model takes from a row.
type Layout struct {
	// Survey is the preset's name, or "".
	Survey string   `json:"survey,omitempty"`
	Bands  []string `json:"bands"`
	// Extras are numeric columns that the networks see beside the bands.
	Extras []string `json:"extras,omitempty"`
	// Depth is each band's 1σ flux in µJy. It is nil while training.
	Depth []float32 `json:"depth,omitempty"`
	// Translation is the one that the model was built with. It ties each band to a filter's number.
	Translation Translation `json:"translation,omitempty"`
	// Training is how the training file was read. [NewLayout] sets it.
	Training Training `json:"training,omitzero"`
}

// NewLayout returns the layout of a model to be trained on a catalogue with
// this schema. survey is a preset's name or "". Bands declared missing are left
// out of the model.
func NewLayout(s *arrow.Schema, survey string, extras []string, o Options) (l Layout, err error) {
	var bands []string
	if survey == "" {
		if bands, err = FindBands(s, o); err != nil {
			return Layout{}, err
		}
	}
	if l, err = chooseBands(survey, bands, o); err != nil {
		return Layout{}, err
	}
	l.Extras = extras
	r, err := Resolve(s, l, o)
	if err != nil {
		return Layout{}, err
	}
	l.Training.rememberFile(o, r)
	return l, nil
}

// LayoutOfBands returns the layout of a model that has no training file: the
// bands of a preset or, if survey is "", the given ones. It chooses among them
// as [NewLayout] does, and refuses options that describe a file.
func LayoutOfBands(survey string, bands []string, o Options) (Layout, error) {
	if err := cmp.Or(o.Validate(), o.checkNoFile()); err != nil {
		return Layout{}, err
	}
	return chooseBands(survey, bands, o)
}

// chooseBands applies Bands and MissingBands. The bands keep their order.
func chooseBands(survey string, bands []string, o Options) (Layout, error) {
	all := Layout{Bands: bands}
	if survey != "" {
		preset, err := Preset(survey)
		if err != nil {
			return Layout{}, err
		}
		all = preset.Layout()
	}
	chosen, chosenErr := all.bandsNamed(settingBands, o.Bands)
	missing, missingErr := all.bandsNamed(settingMissingBands, o.MissingBands)
	_, vegaErr := all.bandsNamed(settingVegaOffsets, sortedBands(o.VegaOffsets))
	_, ebvErr := all.bandsNamed(settingEBVCoefficients, sortedBands(o.EBVCoefficients))
	if err := cmp.Or(chosenErr, missingErr, vegaErr, ebvErr); err != nil {
		return Layout{}, err
	}
	l := all
	l.Bands = slices.DeleteFunc(slices.Clone(all.Bands), func(band string) bool {
		return slices.Contains(missing, band) || chosen != nil && !slices.Contains(chosen, band)
	})
	l.Training.rememberBands(o)
	l.Translation = o.Translation
	return l, l.Validate()
}

// bandsNamed returns the bands that a setting names, as the layout writes them.
func (l Layout) bandsNamed(by setting.Name, names []string) (bands []string, err error) {
	for _, name := range names {
		b, err := l.Band(name)
		if err != nil {
			return nil, setting.Errorf("%s: %w", by, err)
		}
		bands = append(bands, l.Bands[b])
	}
	return bands, nil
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
		return setting.Errorf("%d bands are more than the limit of %d: choose some with %s", len(l.Bands), MaxBands, settingBands)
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
