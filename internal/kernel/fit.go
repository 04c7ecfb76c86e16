package kernel

import (
	"math"
	"math/bits"
	"unsafe"
)

const (
	fitBlock = 3 // redshifts scored together

	// Knots is the number of magnitudes at which a prior is tabulated.
	Knots = 8
)

// Pad is the capacity that a plane of n scores needs.
func Pad(n int) int { return (n + fitBlock - 1) / fitBlock * fitBlock }

// A Grid is model photometry and a prior, packed for [Grid.Fit].
type Grid struct {
	bands, templates, blocks int

	flux  []float32 // [block][template][band after the first][t, t²][fitBlock]
	prior []float32 // [block][template][fitBlock][value, rise][Knots], or nil
}

// NewGrid packs flux(template, z, band), which must be positive, for two or more
// bands. Only colours matter, so the first band's flux is divided out.
// logPrior gives log₂ of the prior at each knot, and may be nil.
func NewGrid(templates, redshifts, bands int, flux, logPrior func(template, z, i int) float32) *Grid {
	g := &Grid{bands: bands, templates: templates, blocks: (redshifts + fitBlock - 1) / fitBlock}
	g.flux = make([]float32, g.blocks*templates*(bands-1)*2*fitBlock)
	if logPrior != nil {
		g.prior = make([]float32, g.blocks*templates*fitBlock*2*Knots)
	}
	for slot := range g.blocks * fitBlock {
		z, place := min(slot, redshifts-1), slot%fitBlock
		for t := range templates {
			cell, first := slot/fitBlock*templates+t, flux(t, z, 0)
			for b := 1; b < bands; b++ {
				at, ratio := (cell*(bands-1)+b-1)*2*fitBlock+place, flux(t, z, b)/first
				g.flux[at], g.flux[at+fitBlock] = ratio, ratio*ratio
			}
			if logPrior == nil {
				continue
			}
			table := g.prior[(cell*fitBlock+place)*2*Knots:]
			for k := range Knots {
				table[k] = logPrior(t, z, k)
			}
			for k := range Knots - 1 {
				table[Knots+k] = table[k+1] - table[k]
			}
		}
	}
	return g
}

// Rows is the photometry that [Grid.Fit] reads, with its working memory.
type Rows struct {
	vecs, scores []Vec
}

// rowVecs is the number of Vecs in Rows before the three of each band.
const rowVecs = 5

// NewRows makes room for one tile of rows.
func (g *Grid) NewRows() *Rows {
	return &Rows{vecs: make([]Vec, rowVecs+3*g.bands), scores: make([]Vec, g.templates*fitBlock)}
}

// Bright is 1 for the rows that need the slower, accurate score where they fit closely, and else 0.
func (r *Rows) Bright() *Vec { return &r.vecs[0] }

// Knot is the whole part of each row's place among the prior's knots, and the fraction.
func (r *Rows) Knot() (whole, fraction *Vec) { return &r.vecs[1], &r.vecs[2] }

// Band holds w·f, w and f for one band. The first band's w must be positive.
func (r *Rows) Band(b int) (weightedFlux, weight, flux *Vec) {
	band := r.vecs[rowVecs+3*b:]
	return &band[0], &band[1], &band[2]
}

// Offset is −1 − Σwf².
func (r *Rows) Offset() *Vec { return &r.vecs[3] }

// closeFit is the score above which a row's is summed from its residuals.
func (r *Rows) closeFit() *Vec { return &r.vecs[4] }

// closeFitLane finds the score above which cancellation would cost a bright row more than 2⁻¹¹ of it.
//
//kernel:lanewise
func closeFitLane(dst *float32, bright, offset float32) {
	*dst = ifLess(bright, 1, math.MaxFloat32, offset*0x1p-10)
}

// Fit scores every cell as −1 − Σw(f − αt)² + log₂ prior, with α ≥ 0 the best scale.
// The −1 keeps every score negative, whatever the rounding.
//
// For each redshift it stores the highest score in level and, unless sum is nil,
// Σ 2^(score − level) over the templates. Each needs a capacity of Pad(redshifts).
func (g *Grid) Fit(level, sum []Vec, rows *Rows) {
	n := g.blocks * fitBlock
	var sums *Vec
	if sum != nil {
		sums = &sum[:n][0]
	}
	careful := 0
	CloseFit(rows.closeFit(), rows.Bright(), rows.Offset())
	if *rows.Bright() != (Vec{}) {
		careful = 1
	}
	fitKernel(&level[:n][0], sums, &rows.scores[0], &rows.vecs[0],
		&g.flux[0], unsafe.SliceData(g.prior), g.blocks, g.templates, g.bands-1, careful, ^g.labels())
}

// labels masks the last bits of a score, which hold the number of its template.
func (g *Grid) labels() int { return 1<<bits.Len(uint(g.templates-1)) - 1 }

// Template is the template that has a score from [Grid.Fit].
func (g *Grid) Template(score float32) int { return int(math.Float32bits(score)) & g.labels() }

func fitGo(level, sum, scores, rows *Vec, flux, prior *float32, blocks, templates, others, _, keep int) {
	n, cellSize := blocks*fitBlock, others*2*fitBlock
	levels, score := unsafe.Slice(level, n), unsafe.Slice(scores, templates)
	r := Rows{vecs: unsafe.Slice(rows, rowVecs+3*(1+others))}
	knot, fraction := r.Knot()
	for z := range n {
		best, place := &levels[z], z%fitBlock
		for t := range score {
			cell, s := z/fitBlock*templates+t, &score[t]
			r.score(s, unsafe.Slice(flux, blocks*templates*cellSize)[cell*cellSize+place:], others)
			if prior != nil {
				table := (*[2 * Knots]float32)(unsafe.Slice(prior, n*templates*2*Knots)[(cell*fitBlock+place)*2*Knots:])
				for i := range s {
					k := uint(int32(knot[i])) % Knots
					s[i] += table[k] + fraction[i]*table[Knots+k]
				}
			}
			for i, x := range s {
				tagged := math.Float32bits(x)&uint32(keep) | uint32(t)
				if s[i] = math.Float32frombits(tagged); t > 0 {
					tagged = min(tagged, math.Float32bits(best[i]))
				}
				best[i] = math.Float32frombits(tagged)
			}
		}
		if sum != nil {
			total := &unsafe.Slice(sum, n)[z]
			*total = Vec{}
			for t := range score {
				for i, x := range &score[t] {
					if x -= best[i]; x > -24 { // any less is lost in rounding
						total[i] += exp2(x)
					}
				}
			}
		}
	}
}

// score is the fit of one cell, whose model fluxes are every 2·fitBlock-th of model.
func (r *Rows) score(dst *Vec, model []float32, others int) {
	weightedFlux, weight, _ := r.Band(0)
	cross, norm := *weightedFlux, *weight
	for b := range others {
		weightedFlux, weight, _ = r.Band(b + 1)
		t, squared := model[b*2*fitBlock], model[(b*2+1)*fitBlock]
		for i := range cross {
			cross[i] += weightedFlux[i] * t
			norm[i] += weight[i] * squared
		}
	}
	offset := r.Offset()
	for i, limit := range r.closeFit() {
		var scale float32
		if cross[i] > 0 {
			scale = cross[i] / norm[i]
		}
		dst[i] = scale*cross[i] + offset[i]
		if !(dst[i] > limit) {
			continue
		}
		dst[i] = -1
		for b := range others + 1 {
			_, w, f := r.Band(b)
			residual := f[i] - scale
			if b > 0 {
				residual = f[i] - scale*model[(b-1)*2*fitBlock]
			}
			dst[i] -= w[i] * residual * residual
		}
	}
}
