package model

import (
	"maps"
	"slices"

	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/nn"
)

// A Score is an estimator's accuracy on rows that it was not trained on.
type Score struct {
	Column string `json:"column"`
	// Class is that of the rows scored, in a model with several.
	Class string `json:"class,omitempty"`
	Rows  int    `json:"rows"`
	// NMAD, Bias and Outliers are of Δz/(1+z), and RMS of Δz itself.
	NMAD     float64 `json:"nmad"`
	RMS      float64 `json:"rms"`
	Bias     float64 `json:"bias"`
	Outliers float64 `json:"outliers"`
}

// A Card describes a model to a person.
type Card struct {
	ID            string `json:"id"`
	FormatVersion int    `json:"format_version"`
	Recipe        Recipe `json:"recipe"`
	Compact       bool   `json:"compact,omitempty"`
	Seed          uint64 `json:"seed"`
	Note          string `json:"note,omitempty"`
	// Rows were trained on; Digest is the SHA-256 of their normalised values, weights and labels.
	// LeftOut counts the others by reason.
	Rows    int            `json:"rows"`
	Digest  string         `json:"data_digest,omitempty"`
	LeftOut map[string]int `json:"left_out,omitempty"`
	// TargetRows is the number of usable rows in the catalogue that the model was fitted to.
	TargetRows int `json:"target_rows,omitempty"`
	// EffectiveRows is (Σw)²/Σw² for weighted training rows, and Uncovered the share of the target that they do not cover.
	EffectiveRows float64 `json:"effective_rows,omitempty"`
	Uncovered     float64 `json:"uncovered,omitempty"`
	// BandsLeftOut are those that the training rows hardly ever had.
	BandsLeftOut []string `json:"bands_left_out,omitempty"`

	Filters []string `json:"filters,omitempty"`
	Library string   `json:"library,omitempty"`
	// CalibratedZeroPoints is how much fainter than the templates each band was, in magnitudes.
	CalibratedZeroPoints []float64 `json:"calibrated_zero_points,omitempty"`
	TypeSource           string    `json:"type_source,omitempty"`
	Scores               []Score   `json:"validation,omitempty"`

	Survey     string    `json:"survey,omitempty"`
	Bands      []string  `json:"bands"`
	Extras     []string  `json:"extras,omitempty"`
	ZeroPoints []float32 `json:"zero_points"`

	ZMax      float64 `json:"z_max"`
	ZStep     float64 `json:"z_step"`
	Redshifts int     `json:"redshifts"`

	Architecture string    `json:"architecture,omitempty"`
	Members      int       `json:"members"`
	Templates    int       `json:"templates"`
	ErrorFloors  []float32 `json:"error_floors,omitempty"` // in magnitudes
	Types        []string  `json:"types,omitempty"`
	Stars        bool      `json:"p_star"`
	Quasars      bool      `json:"p_qso"`
	// ClassShares holds each class's share of the training rows, which the probabilities assume.
	ClassShares map[string]float64 `json:"class_shares,omitempty"`
	// ClassesRight is the share of held-out rows that were put in the right class.
	ClassesRight float64 `json:"classes_right,omitempty"`
	// Domain is the range of AB magnitudes in each band that counts as inside.
	Domain [][2]float32 `json:"domain,omitempty"`
}

// Card describes the model, in memory of its own.
func (m *Model) Card() Card {
	s, layout := m.ready, m.Layout()
	p, grid := s.Provenance, s.Grid()
	c := Card{
		ID: m.ID(), FormatVersion: m.file.Version, Recipe: Recipe(p.Recipe), Compact: p.Compact, Seed: p.Seed, Note: p.Note,
		Rows: p.Rows, Digest: p.Digest, TargetRows: p.TargetRows, LeftOut: maps.Clone(p.LeftOut), BandsLeftOut: slices.Clone(p.BandsLeftOut),
		EffectiveRows: p.EffectiveRows, Uncovered: p.Uncovered,
		Filters: slices.Clone(p.Filters), Library: p.Library, CalibratedZeroPoints: slices.Clone(p.CalibratedZeroPoints), TypeSource: p.TypeSource,
		Survey: layout.Survey, Bands: layout.Bands, Extras: layout.Extras, ZeroPoints: slices.Clone(s.ZeroPoints),
		ZMax: grid.At(grid.N - 1), ZStep: grid.Step, Redshifts: grid.N,
		Types: slices.Clone(s.Types), Stars: slices.Contains(s.Classes, stored.ClassStar), Quasars: slices.Contains(s.Classes, stored.ClassQuasar),
		ClassShares: maps.Clone(p.ClassShares), ClassesRight: p.ClassesRight,
	}
	for _, score := range p.Scores {
		c.Scores = append(c.Scores, Score(score))
	}
	if members := s.Members(); members != nil {
		c.Architecture, c.Members = nn.Architecture(members[0].Widths).String(), len(members)
	}
	if s.Templates != nil {
		c.Templates = len(s.Templates.List)
		for _, floor := range s.Templates.Floor {
			c.ErrorFloors = append(c.ErrorFloors, floor*infer.MagsPerLn)
		}
	}
	if s.Domain != nil {
		for _, r := range s.Domain.Magnitudes {
			c.Domain = append(c.Domain, [2]float32{r.Low, r.High})
		}
	}
	return c
}
