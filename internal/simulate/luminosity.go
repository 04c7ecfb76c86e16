package simulate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/photoz/photoz/internal/cosmology"
	"github.com/photoz/photoz/schema"
)

// A population is one kind of galaxy: its luminosity function, its SEDs and its shape.
type population struct {
	// The Schechter function in rest-frame B (AB) at z = 0.5, and its change per unit of redshift.
	mStar, mSlope, logPhi, phiSlope, alpha float64

	reddest, bluest int     // its range of the COSMOS SEDs
	meanAv          float64 // of an exponential distribution
	quiescent       bool
}

// populations has the luminosity functions of López-Sanjuan et al. (2017, A&A 599, A62).
var populations = [...]population{
	{mStar: -20.86, mSlope: -0.80, logPhi: -2.76, phiSlope: -0.41, alpha: -0.53, reddest: 7, bluest: 0, meanAv: 0.05, quiescent: true},
	{mStar: -21.00, mSlope: -1.03, logPhi: -2.51, phiSlope: -0.01, alpha: -1.29, reddest: 8, bluest: 30, meanAv: 0.4},
}

// mStarAt gives M*. Its brightening was measured to z = 1, and is not carried further.
func (p *population) mStarAt(z float64) float64 { return p.mStar + p.mSlope*(min(z, 1)-0.5) }

// density gives galaxies per Mpc³ and magnitude.
func (p *population) density(z, absolute float64) float64 {
	l := math.Pow(10, 0.4*(p.mStarAt(z)-absolute))
	return 0.4 * math.Ln10 * math.Pow(10, p.logPhi+p.phiSlope*(z-0.5)) * math.Pow(l, p.alpha+1) * math.Exp(-l)
}

// The cells of the light cone: one step of the redshift grid by magStep in absolute magnitude.
const brightestAbsolute, faintestAbsolute, magStep = -25.0, -14.0, 0.1

type cell struct {
	population, shell int16
	absolute          float32 // its bright edge
}

// A lightCone draws galaxies in proportion to luminosity function × volume. It holds only the
// cells from which a galaxy can reach the sample, so that few draws are wasted.
type lightCone struct {
	cells      []cell
	cumulative []float64
	distance   []float64 // comoving, at each redshift of the grid
}

func newLightCone(lib *library, t *telescope) *lightCone {
	z := lib.grid.Redshifts.Values()
	c := &lightCone{distance: make([]float64, len(z))}
	var total float64
	for shell := range len(z) - 1 {
		near, far := c.distance[shell], cosmology.Default().ComovingDistance(z[shell+1])
		c.distance[shell+1] = far
		if shell == 0 { // motions swamp the expansion here
			continue
		}
		middle := (z[shell] + z[shell+1]) / 2
		volume := (far*far*far - near*near*near) / math.Pow(1+middle, t.thinning)
		for p := range populations {
			most := lib.brightest(&populations[p], shell, t.cutBand)
			for m := brightestAbsolute; m < faintestAbsolute-magStep/2 && most*bandFlux(m, z[shell], near) > t.faintestFlux; m += magStep {
				total += volume * populations[p].density(middle, m+magStep/2)
				c.cells, c.cumulative = append(c.cells, cell{int16(p), int16(shell), float32(m)}), append(c.cumulative, total)
			}
		}
	}
	return c
}

// bandFlux gives the observed f_ν in µJy that goes with a rest-frame absolute AB magnitude.
func bandFlux(absolute, z, comoving float64) float64 {
	tensOfParsecs := comoving * 1e5
	return math.Exp(-0.4*math.Ln10*(absolute-schema.ZeroPoint)) / (tensOfParsecs * tensOfParsecs * (1 + z))
}

// A position is where a galaxy is in the light cone.
type position struct {
	*population
	shell              int
	along              float64 // from the shell's near side (0) to its far side (1)
	absolute, distance float64
}

func (c *lightCone) draw(rng *rand.Rand) position {
	i, _ := slices.BinarySearch(c.cumulative, rng.Float64()*c.cumulative[len(c.cumulative)-1])
	at, along := c.cells[i], rng.Float64()
	return position{
		population: &populations[at.population], shell: int(at.shell), along: along,
		absolute: float64(at.absolute) + magStep*rng.Float64(),
		distance: (1-along)*c.distance[at.shell] + along*c.distance[at.shell+1],
	}
}
