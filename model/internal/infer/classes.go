package infer

import (
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

func validClasses(classes []string) bool {
	const galaxy, star, quasar = stored.ClassGalaxy, stored.ClassStar, stored.ClassQuasar
	return slices.ContainsFunc([][]string{nil, {galaxy, star}, {galaxy, quasar}, {galaxy, star, quasar}},
		func(known []string) bool { return slices.Equal(known, classes) })
}

// probabilityOf is where the engine keeps that of a class other than galaxies.
func (e *Engine) probabilityOf(class string) *vec {
	if class == stored.ClassStar {
		return e.pStar
	}
	return e.pQuasar
}

// likely gives the lanes that are judged to be of a class.
func (e *Engine) likely(class string) uint64 {
	if !slices.Contains(e.Classes, class) {
		return 0
	}
	return ^kernel.LanesBelow(e.probabilityOf(class), e.Flags.Class) & e.networked
}

// typeNames gives the values of sed_type: the galaxies' types, and then those for a star and a quasar.
func (m *Model) typeNames() []string { return slices.Concat(m.Types, []string{"star", "QSO"}) }

// chooseType sets sed_type and its probability.
func (e *Engine) chooseType() {
	var best, t, limit vec
	kernel.Argmax(e.typeProbability, &best, e.types)
	if e.Summary.ClassTypes {
		// A galaxy's type has the probability p(type | galaxy)·(1 − p_star − p_qso).
		kernel.Add(&t, e.pStar, e.pQuasar)
		kernel.Affine(&t, &t, -1, 1)
		kernel.Mul(e.typeProbability, e.typeProbability, &t)
		kernel.Fill(&limit, e.Flags.Class)
		for k, p := range [...]*vec{e.pStar, e.pQuasar} {
			kernel.Fill(&t, float32(len(e.types)+k))
			kernel.IfLess(&best, p, &limit, &best, &t)
			kernel.IfLess(e.typeProbability, p, &limit, e.typeProbability, p)
		}
	}
	kernel.Clamp(e.typeProbability, e.typeProbability, 0, 1)
	for i, index := range &best {
		e.sedType[i] = int32(index)
	}
}

// placeStars gives the rows that are judged to be stars one narrow Gaussian at zero, in place of
// the networks', which describe only objects that are not stars.
func (d *densityEstimator) placeStars() {
	kernel.Below(d.star, d.pStar, d.Flags.Class)
	kernel.PlaceAtZero(d.mixture.Mean, d.mixture.Sigma, d.star, d.Density.StarWidth)
	kernel.Affine(d.star, d.star, -1, 1)
}
