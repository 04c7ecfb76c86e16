package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// A comparison is the committee and the fitter on one test set.
type comparison struct {
	Committee, Fitter score
	model             *model.Model
	test              sample
}

func (m mock) compare(ctx context.Context, o model.TrainOptions) (c comparison, err error) {
	o.Survey = "ubvrih"
	if c.model, err = m.train.train(ctx, o); err != nil {
		return c, err
	}
	if c.test, err = m.test.enriched(c.model, model.Options{}); err != nil {
		return c, err
	}
	c.Committee = scoreOf(c.test.numbers(schema.ColumnZANN), c.test.truth())
	c.Fitter = scoreOf(c.test.numbers(schema.ColumnZTemplate), c.test.truth())
	return c, nil
}

func (c comparison) panels(mode string) []*plot.Plot {
	shown := c.test.rows(0, 2000)
	return []*plot.Plot{
		against(mode+": committee", shown.truth(), shown.numbers(schema.ColumnZANN), 3.5),
		against(mode+": fitter", shown.truth(), shown.numbers(schema.ColumnZTemplate), 3.5),
	}
}

func (s *study) againstTemplates(ctx context.Context) (err error) {
	if s.Varied, err = s.varied.compare(ctx, model.TrainOptions{Templates: "cwwsb", Av: []float64{0, 0.3, 0.6, 0.9, 1.2}}); err != nil {
		return err
	}
	if s.CWW, err = s.cww.compare(ctx, model.TrainOptions{}); err != nil {
		return err
	}
	if s.Types, err = classify(s.CWW.test); err != nil {
		return err
	}
	if err := s.save("templates", s.Varied.panels("varied SEDs"), s.CWW.panels("CWW only")); err != nil {
		return err
	}
	return s.noise(s.Varied.model)
}

// A confusion counts galaxies by true type and estimated type, from E to Im.
type confusion [4][4]int

// Wrong is the share of galaxies off the diagonal.
func (c confusion) Wrong() float64 {
	var right, all int
	for truth, row := range c {
		right += row[truth]
		for _, n := range row {
			all += n
		}
	}
	return 1 - float64(right)/float64(all)
}

type typeResult struct {
	Names                                          []string
	Committee, Fitter, PaperCommittee, PaperFitter confusion
}

func classify(test sample) (typeResult, error) {
	r := typeResult{
		Names:          fitter.Types()[:4],
		PaperFitter:    confusion{{428, 1, 0, 0}, {9, 743, 1, 0}, {0, 3, 383, 0}, {0, 0, 9, 423}},
		PaperCommittee: confusion{{422, 6, 0, 1}, {3, 747, 3, 0}, {0, 1, 382, 3}, {3, 1, 7, 421}},
	}
	seds, err := fitter.BuiltinSEDs("cww")
	if err != nil {
		return r, err
	}
	truths, types, templates := test.column(schema.ColumnSEDTrue), test.column(schema.ColumnSEDType), test.column(schema.ColumnTemplate)
	for i := range test.len() {
		truth, voted := slices.Index(r.Names, truths.ValueStr(i)), slices.Index(r.Names, types.ValueStr(i))
		fitted := slices.IndexFunc(seds, func(s fitter.SED) bool { return s.Name == templates.ValueStr(i) })
		if min(voted, fitted) < 0 {
			return r, fmt.Errorf("test galaxy %d has the type %s and the template %s", i, types.ValueStr(i), templates.ValueStr(i))
		}
		r.Committee[truth][voted]++
		r.Fitter[truth][fitted]++
	}
	return r, nil
}

type noiseResult struct {
	H, Z, Median, Spread float64
	Type                 string
	Reported             float64 // z_ann_noise, from the true photometry
}

// noise observes eight galaxies again and again: bright and faint, at four redshifts.
func (s *study) noise(m *model.Model) error {
	const candidates, copies = 1000, 1000
	o := simulate.Options{Survey: "ubvrih", Rows: candidates, Seed: 2, Noiseless: true}
	pure, err := simulated(o)
	if err != nil {
		return err
	}
	o.Rows, o.Copies, o.Noiseless = candidates*copies, copies, false
	noisy, err := simulated(o)
	if err != nil {
		return err
	}
	h, z, distance := pure.numbers(schema.MagColumn("H")), pure.truth(), make([]float64, candidates)
	var panels [2][]*plot.Plot
	for row, wantH := range []float64{19.5, 20.5} {
		for _, wantZ := range []float64{0.3, 0.7, 1.1, 1.5} {
			for i := range distance {
				distance[i] = math.Hypot(h[i]-wantH, 2*(z[i]-wantZ))
			}
			i := floats.MinIdx(distance)
			once, err := pure.rows(i, i+1).enriched(m, model.Options{NoiseDraws: copies})
			if err != nil {
				return err
			}
			many, err := noisy.rows(i*copies, (i+1)*copies).enriched(m, model.Options{})
			if err != nil {
				return err
			}
			estimates := slices.DeleteFunc(many.numbers(schema.ColumnZANN), math.IsNaN)
			s.Noise = append(s.Noise, noiseResult{
				H: h[i], Z: z[i], Type: pure.column(schema.ColumnSEDTrue).ValueStr(i),
				Median: median(estimates), Spread: stat.StdDev(estimates, nil), Reported: once.numbers(schema.ColumnZANNNoise)[0],
			})
			panels[row] = append(panels[row], histogram(fmt.Sprintf("H = %.1f, z = %.2f", h[i], z[i]), estimates, z[i]))
		}
	}
	return s.save("noise", panels[:]...)
}
