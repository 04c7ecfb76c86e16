package main

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/plot"

	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
)

var ubvrih = []string{"U", "B", "V", "R", "I", "H"}

// examples gives the magnitudes and redshifts. A non-detection stands at its 1σ limit.
func examples(s sample) nn.Examples {
	e := nn.Examples{X: make([]float32, s.len()*len(ubvrih))}
	for b, band := range ubvrih {
		limits := s.numbers(schema.MagErrColumn(band))
		for i, mag := range s.numbers(schema.MagColumn(band)) {
			if mag == 99 {
				mag = limits[i]
			}
			e.X[i*len(ubvrih)+b] = float32(mag)
		}
	}
	for _, z := range s.truth() {
		e.Y = append(e.Y, float32(z))
	}
	return e
}

func predict(c nn.Committee, e nn.Examples) (z []float64) {
	for _, y := range c.Predict(e.X) {
		z = append(z, float64(y))
	}
	return z
}

// table1 is the paper's: the mean and rms of Δz for single networks, and for their committee.
var table1 = []struct {
	Architecture      string
	Single, Committee score
}{
	{"6:3:1", score{Mean: -0.005, RMS: 0.192}, score{Mean: -0.004, RMS: 0.187}},
	{"6:6:1", score{Mean: -0.005, RMS: 0.159}, score{Mean: -0.004, RMS: 0.151}},
	{"6:10:1", score{Mean: -0.004, RMS: 0.148}, score{Mean: -0.005, RMS: 0.142}},
	{"6:15:1", score{Mean: -0.003, RMS: 0.146}, score{Mean: -0.004, RMS: 0.140}},
	{"6:20:1", score{Mean: -0.004, RMS: 0.145}, score{Mean: -0.004, RMS: 0.140}},
	{"6:30:1", score{Mean: -0.003, RMS: 0.140}, score{Mean: -0.003, RMS: 0.136}},
	{"6:40:1", score{Mean: -0.003, RMS: 0.143}, score{Mean: -0.003, RMS: 0.139}},
	{"6:6:6:1", score{Mean: -0.002, RMS: 0.133}, score{Mean: -0.002, RMS: 0.124}},
	{"6:6:6:6:1", score{Mean: -0.001, RMS: 0.123}, score{RMS: 0.116}},
	{"6:10:10:1", score{Mean: -0.001, RMS: 0.124}, score{RMS: 0.116}},
	{"6:10:10:10:1", score{RMS: 0.119}, score{RMS: 0.113}},
	{"6:10:10:10:10:1", score{RMS: 0.119}, score{RMS: 0.113}},
}

// checkpoints are the iterations at which training is scored.
var checkpoints = []int{10, 20, 50, 100, 200, 500, 1000}

const members = 5

type architectureResult struct {
	Architecture                nn.Architecture
	Single, Committee           score // Single is the mean of the members' scores
	PaperSingle, PaperCommittee score
	history                     [members][]float64 // each member's rms at the checkpoints
}

type iterationResult struct {
	Architecture nn.Architecture
	RMS          []float64 // the members' median, at the checkpoints
}

func (m mock) tryArchitecture(ctx context.Context, architecture string) (r architectureResult, err error) {
	if r.Architecture, err = nn.ParseArchitecture(architecture); err != nil {
		return r, err
	}
	test, truth := examples(m.test), m.test.truth()
	committee, err := nn.TrainCommittee(ctx, examples(m.train), examples(m.validation), nn.CommitteeOptions{
		Architecture: r.Architecture, Members: members, Seed: 1,
		Iterated: func(member, iteration int, best func() nn.Network) {
			if slices.Contains(checkpoints, iteration) {
				r.history[member] = append(r.history[member], scoreOf(predict(nn.Committee{best()}, test), truth).RMS)
			}
		},
	})
	if err != nil {
		return r, err
	}
	r.Committee = scoreOf(predict(committee, test), truth)
	for i := range committee {
		alone := scoreOf(predict(committee[i:i+1], test), truth)
		r.Single.Mean += alone.Mean / members
		r.Single.RMS += alone.RMS / members
	}
	return r, nil
}

func (s *study) architectures(ctx context.Context) error {
	var panels []*plot.Plot
	for _, published := range table1 {
		r, err := s.varied.tryArchitecture(ctx, published.Architecture)
		if err != nil {
			return err
		}
		r.PaperSingle, r.PaperCommittee = published.Single, published.Committee
		s.Architectures = append(s.Architectures, r)
		if !slices.Contains([]string{"6:6:1", "6:6:6:6:1", "6:10:10:10:1"}, published.Architecture) {
			continue
		}
		progress := iterationResult{Architecture: r.Architecture}
		for k := range checkpoints {
			var rms []float64
			for _, history := range r.history {
				rms = append(rms, history[k])
			}
			progress.RMS = append(progress.RMS, median(rms))
		}
		s.Iterations = append(s.Iterations, progress)
		panels = append(panels, curves(published.Architecture, "iterations", checkpoints, r.history[:], nil))
	}
	return s.save("iterations", panels)
}

// Checkpoints is for the page.
func (*study) Checkpoints() []int { return checkpoints }

// redshiftBins are the paper's, after the whole range.
var redshiftBins = [][2]float64{{0, math.Inf(1)}, {0, 0.5}, {0.5, 1}, {1, math.Inf(1)}}

type sizeResult struct {
	Rows, Trials int
	RMS          []float64 // the median of the trials, in each of redshiftBins
	Paper        string
}

// sizes trains single networks on up to ten separate parts of the training set.
func (s *study) sizes(ctx context.Context) error {
	m, sizes := s.varied, []int{100, 200, 500, 1000, 2000, 5000, 10000}
	test, validation, truth := examples(m.test), examples(m.validation), m.test.truth()
	for b, bin := range redshiftBins[1:] {
		s.Split[b] = float64(scoreWithin(truth, truth, bin[0], bin[1]).Rows) / float64(len(truth))
	}
	lines := make([][]float64, len(redshiftBins))
	for _, size := range sizes {
		r := sizeResult{Rows: size, Trials: min(mockRows/size, 10), Paper: map[int]string{1000: "about 0.15", 10000: "about 0.12"}[size]}
		rms := make([][]float64, len(redshiftBins))
		for trial := range r.Trials {
			network, err := nn.TrainCommittee(ctx, examples(m.train.rows(trial*size, (trial+1)*size)), validation,
				nn.CommitteeOptions{Architecture: nn.Architecture{6, 6, 6, 6, 1}, Members: 1, Seed: 1})
			if err != nil {
				return err
			}
			z := predict(network, test)
			for b, bin := range redshiftBins {
				rms[b] = append(rms[b], scoreWithin(z, truth, bin[0], bin[1]).RMS)
			}
		}
		for b := range rms {
			r.RMS, lines[b] = append(r.RMS, median(rms[b])), append(lines[b], median(rms[b]))
		}
		s.Sizes = append(s.Sizes, r)
	}
	return s.save("training-size", []*plot.Plot{
		curves("6:6:6:6:1", "training galaxies", sizes, lines, []string{"all", "z < 0.5", "0.5 to 1", "z > 1"}),
	})
}
