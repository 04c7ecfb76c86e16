package nn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/optimize"
)

// Examples are inputs and their targets, both row by row. Weight is optional.
type Examples struct{ X, Y, Weight []float32 }

// CommitteeOptions set up [TrainCommittee]. Zero values are the paper's.
type CommitteeOptions struct {
	Architecture Architecture
	// Classify gives the outputs a sigmoid too, for targets of 0 and 1.
	Classify   bool
	Members    int     // 5
	Iterations int     // 1,000
	Decay      float64 // β, 1e-4
	Seed       uint64
	Workers    int // every core; the result does not depend on it
	// Iterated, if set, is called after each iteration of a member, from that
	// member's goroutine. best builds its best network so far.
	Iterated func(member, iteration int, best func() Network)
}

// TrainCommittee minimises squared error plus weight decay by L-BFGS, once for
// each member, and keeps the weights of the iteration that fits validation best.
func TrainCommittee(ctx context.Context, train, validation Examples, o CommitteeOptions) (Committee, error) {
	if err := o.Architecture.validate(); err != nil {
		return nil, err
	}
	if err := cmp.Or(train.check(o.Architecture), validation.check(o.Architecture)); err != nil {
		return nil, err
	}
	if o.Members < 0 || o.Iterations < 0 || o.Decay < 0 {
		return nil, errors.New("members, iterations and decay cannot be negative")
	}
	output := Linear
	if o.Classify {
		output = Logistic
	}
	scale := newScaling(train, o.Architecture.Inputs(), o.Classify)
	fit, held := scale.tiles(train, o.Architecture), scale.tiles(validation, o.Architecture)

	committee := make(Committee, cmp.Or(o.Members, 5))
	var group errgroup.Group
	group.SetLimit(cmp.Or(o.Workers, runtime.GOMAXPROCS(0)))
	for member := range committee {
		group.Go(func() error {
			e := newSquaredError(o.Architecture, output, cmp.Or(o.Decay, 1e-4))
			d := newDescent(e, fit, rand.New(rand.NewPCG(o.Seed, uint64(member))))
			best, least := *e.net, math.Inf(1)
			best.Weights = slices.Clone(best.Weights)
			for iteration := range cmp.Or(o.Iterations, 1000) {
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if d.step() {
					if misfit := e.misfit(held); misfit < least {
						least = misfit
						copy(best.Weights, e.net.Weights)
					}
				}
				if o.Iterated != nil {
					o.Iterated(member, iteration+1, func() Network { return scale.fold(best) })
				}
			}
			committee[member] = scale.fold(best)
			return committee[member].Validate()
		})
	}
	return committee, group.Wait()
}

func (e Examples) check(a Architecture) error {
	rows := len(e.X) / a.Inputs()
	if rows == 0 || len(e.X) != rows*a.Inputs() || len(e.Y) != rows*a.Outputs() || e.Weight != nil && len(e.Weight) != rows {
		return fmt.Errorf("%d inputs, %d targets and %d weights are not whole rows of architecture %s", len(e.X), len(e.Y), len(e.Weight), a)
	}
	for _, values := range [][]float32{e.X, e.Y, e.Weight} {
		if !finite(values) {
			return errors.New("an example is not finite")
		}
	}
	return nil
}

// A descent drives gonum's L-BFGS one iteration at a time.
type descent struct {
	cost  *squaredError
	tiles []tile

	method   optimize.LinesearchMethod
	at       optimize.Location
	accepted []float64
	next     optimize.Operation
	failures int // in a row
}

func newDescent(cost *squaredError, tiles []tile, random *rand.Rand) *descent {
	w := make([]float64, len(cost.place))
	for i := range w {
		w[i] = 2*random.Float64() - 1
	}
	d := &descent{cost: cost, tiles: tiles, accepted: w, at: optimize.Location{X: make([]float64, len(w)), Gradient: make([]float64, len(w))}}
	d.method = optimize.LinesearchMethod{NextDirectioner: &optimize.LBFGS{Store: 25}, Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4, CurvatureFactor: 0.9}}
	d.restart()
	return d
}

func (d *descent) restart() {
	copy(d.at.X, d.accepted)
	d.at.F = d.cost.cost(d.at.Gradient, d.at.X, d.tiles)
	var err error
	if d.next, err = d.method.Init(&d.at); err != nil {
		d.failures = maxFailures
	}
}

const (
	maxFailures    = 2
	maxEvaluations = 30 // in one line search
)

// step makes one iteration, and reports whether it found better weights. When a
// line search fails on rounding noise it forgets the curvature; when that does
// not help either, the descent has converged.
func (d *descent) step() bool {
	if d.failures >= maxFailures {
		return false
	}
	var err error
	for range maxEvaluations {
		if d.next == optimize.MajorIteration {
			copy(d.accepted, d.at.X)
			d.failures = 0
			if d.next, err = d.method.Iterate(&d.at); err != nil {
				d.restart()
			}
			return true
		}
		d.at.F = d.cost.cost(d.at.Gradient, d.at.X, d.tiles)
		if d.next, err = d.method.Iterate(&d.at); err != nil {
			break
		}
	}
	d.failures++
	d.restart()
	return false
}
