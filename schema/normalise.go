package schema

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
)

const (
	log2PerMag = 0.4 * math.Ln10 / math.Ln2
	lnPerMag   = 0.4 * math.Ln10
)

// Tile holds up to 64 normalised rows, one in each lane, in dereddened AB µJy.
// A band of a row is in one of these states:
//
//	measured        Flux ≠ 0, possibly negative; Err > 0
//	not detected    Flux = 0; Err is the 1σ limit
//	not observed    Flux = 0; Err = +Inf (also a masked band, and lanes from N on)
//
// Err is 0, with [FlagErrorsAssumed], where the model must supply it. Otherwise
// 1e-8 < Err < 1e14, |Flux| < 1e12 and |Flux| ≤ 1e6·Err, so squares fit a float32.
type Tile struct {
	// N is the number of rows.
	N int
	// Flux and Err are indexed by band, then by row.
	Flux, Err []kernel.Vec
	// Extras is indexed by extra input, then by row. A missing value is NaN.
	Extras []kernel.Vec
	Flags  [kernel.Lanes]Flags

	// value and valueErr are the band in hand, as stored but scaled.
	value, valueErr, scratch kernel.Vec
	// junk has a bit for each row in which a band was masked as junk.
	junk [MaxBands]uint64
}

// NewTile returns a tile for one goroutine's use with readings of this layout.
func NewTile(l Layout) *Tile {
	return &Tile{
		Flux:   make([]kernel.Vec, len(l.Bands)),
		Err:    make([]kernel.Vec, len(l.Bands)),
		Extras: make([]kernel.Vec, len(l.Extras)),
	}
}

// Normalise fills t from rows start to start+64 of a batch, or to its end. The
// batch must have the schema that the reading was resolved for. A row's result
// depends on that row alone. It is safe for concurrent use with separate tiles.
//
// It sets the flags that the input shows: [FlagBandMissing], [FlagNotDetected],
// [FlagErrorsAssumed], [FlagNotDereddened] and [FlagInvalidValue].
func (r *Reading) Normalise(batch arrow.RecordBatch, start int, t *Tile) {
	t.N = min(kernel.Lanes, int(batch.NumRows())-start)
	clear(t.Flags[:])
	clear(t.junk[:len(r.bands)])
	if r.flags != 0 {
		for lane := range t.N {
			t.Flags[lane] = r.flags
		}
	}
	for b := range r.bands {
		band, flux, err := &r.bands[b], &t.Flux[b], &t.Err[b]
		if !band.value.found() {
			blank(flux, err, 0)
			continue
		}
		band.convert(batch, start, t, flux, err)
		if band.errorFactor != 0 {
			band.followEAZY(t, flux, err)
		}
		band.screen(batch, start, t, b)
		blank(flux, err, t.N)
		if band.extinction.found() {
			band.extinction.remove(batch, start, t, flux, err)
		}
	}
	if r.ordered {
		r.maskHoles(t)
	}
	if r.total.total.found() {
		r.total.apply(batch, start, t)
	}
	for i, extra := range r.extras {
		readNumbers(batch, extra, start, t.N, 1, &t.Extras[i])
		screenExtra(t, &t.Extras[i])
	}
}

func blank(flux, err *kernel.Vec, from int) {
	for lane := from; lane < kernel.Lanes; lane++ {
		flux[lane], err[lane] = 0, noWeight
	}
}

// convert turns every lane into flux and error as if it were a measurement.
// Sentinels and junk come out as nonsense, which screen then replaces.
func (b *bandReading) convert(batch arrow.RecordBatch, start int, t *Tile, flux, err *kernel.Vec) {
	readNumbers(batch, b.value, start, t.N, b.scale, &t.value)
	switch {
	case !b.err.found():
		clear(t.valueErr[:])
	case b.ivar:
		readNumbers(batch, b.err, start, t.N, 1/(b.errScale*b.errScale), &t.valueErr)
		kernel.Sqrt(&t.valueErr, &t.valueErr)
		kernel.Div(&t.valueErr, &ones, &t.valueErr)
	default:
		readNumbers(batch, b.err, start, t.N, b.errScale, &t.valueErr)
	}
	if !b.unit.isMagnitude() {
		*flux, *err = t.value, t.valueErr
		if b.errUnit.isMagnitude() {
			for lane, f := range flux {
				err[lane] *= lnPerMag * max(f, -f)
			}
		}
		return
	}
	// p = 10^(−0.4·(m + offset − ZeroPoint))
	kernel.Affine(flux, &t.value, -log2PerMag, float32((ZeroPoint-b.offset)*log2PerMag))
	kernel.Exp2(flux, flux)
	slope := flux
	if b.softening > 0 {
		// With p the Pogson flux, 2b·sinh(…) = p − b²/p, whose slope is p + b²/p.
		slope = &t.scratch
		kernel.Affine(err, &ones, b.softening*b.softening, 0)
		kernel.Div(err, err, flux)
		kernel.Add(slope, flux, err)
		kernel.Sub(flux, flux, err)
	}
	if !b.errUnit.isMagnitude() {
		*err = t.valueErr
		return
	}
	// σ_f = 0.4·ln 10 · σ_m · slope
	kernel.Affine(err, &t.valueErr, lnPerMag, 0)
	kernel.Mul(err, err, slope)
}

var ones = func() (v kernel.Vec) {
	for lane := range v {
		v[lane] = 1
	}
	return v
}()
