package schema

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
)

// The rules for junk are stated in µJy, so that they hold alike for every unit.
const (
	// brightestFlux is AB 5.
	brightestFlux = 3.63e7
	// No telescope measures a source fainter than faintFlux (AB 31) to better
	// than deepestError (AB 34).
	faintFlux    = 1.445e-3
	deepestError = 9.12e-5
	// faintestFlux (AB 35) bounds a value that has no error to excuse it.
	faintestFlux = 3.63e-5
	// A flux may be this many errors below zero, or, with no error, this many
	// times the survey's noise: large galaxies are noisier than the depth says.
	negativeSigmas = 10
	negativeNoises = 30
	// holeRatio is how much fainter than both its neighbours no band can be.
	holeRatio = 30
	// defaultNoise (AB 28) stands in for an unknown error in a survey of unknown depth.
	defaultNoise = 0.023

	// An error above greatestError means no weight; the other two are floors.
	greatestError      = 1e9
	leastError         = 1e-7
	leastRelativeError = 1.01e-6

	// faintestMagnitude bounds a magnitude whatever its error.
	faintestMagnitude = 50
	// A non-detection's error is its 1σ limiting magnitude if it lies between these.
	brightestLimit = 12
	faintestLimit  = 34

	greatestExtra = 1e18
)

var noWeight = float32(math.Inf(1))

// notDetectedMagnitude is true of 99 and 99.99, of those less an extinction, and
// of +Inf, which is the magnitude of a flux of zero.
func notDetectedMagnitude(m float32) bool {
	return m >= 99-greatestExtinction && m < 100 || m == noWeight
}

// notObservedMagnitude is true of NaN, −99, −99.9 and −9999, and of those less
// an extinction.
func notObservedMagnitude(m float32) bool { return !(m > -90) && m != -noWeight }

// isSentinel reports whether v is one of the numbers written for "no value".
// Unlike in a magnitude, the numbers around them are data.
func isSentinel(v float64) bool {
	for _, sentinel := range [...]float64{-99, -99.9, -99.99, -999, -9999} {
		if math.Abs(v/sentinel-1) < 1e-6 {
			return true
		}
	}
	return false
}

// screen leaves the clean lanes of band index alone and judges the others.
func (b *bandReading) screen(batch arrow.RecordBatch, start int, t *Tile, index int) {
	flux, err := &t.Flux[index], &t.Err[index]
	top := float32(brightestFlux)
	if b.unit.isMagnitude() {
		top = faintestMagnitude
	}
	assumed := !b.err.found()
	kernel.Doubt(&t.scratch, &t.value, flux, err, top, faintestFlux, brightestFlux, deepestError, greatestError, leastRelativeError)
	for lane := range kernel.EachLane(^kernel.LanesBelow(&t.scratch, 1) & (1<<t.N - 1)) {
		value, f, e := t.value[lane], flux[lane], err[lane]
		if assumed && value < top && f > faintestFlux && f < brightestFlux {
			t.Flags[lane] |= FlagErrorsAssumed
			continue
		}
		var flags Flags
		switch {
		case !b.unit.isMagnitude():
			flux[lane], err[lane], flags = b.judgeStoredFlux(f, e)
		case value == noWeight && b.isFinite(batch, start+lane):
			flux[lane], err[lane], flags = junk()
		default:
			flux[lane], err[lane], flags = b.judgeMagnitude(value, t.valueErr[lane], f, e)
		}
		t.Flags[lane] |= flags
		if flags&FlagInvalidValue != 0 {
			t.junk[index] |= 1 << lane
		}
	}
}

// isFinite tells a number too large for a float32 from a stored infinity.
func (b *bandReading) isFinite(batch arrow.RecordBatch, row int) bool {
	var stored [1]float64
	readWide(batch, b.value, row, stored[:])
	return !math.IsInf(stored[0], 0)
}

func notObserved() (flux, err float32, flags Flags) { return 0, noWeight, FlagBandMissing }

func junk() (flux, err float32, flags Flags) { return 0, noWeight, FlagBandMissing | FlagInvalidValue }

// judgeMagnitude takes a stored magnitude and error, and what convert made of them.
func (b *bandReading) judgeMagnitude(m, magErr, f, e float32) (flux, err float32, flags Flags) {
	switch {
	case notObservedMagnitude(m):
		return notObserved()
	case notDetectedMagnitude(m) && !b.errUnit.isMagnitude():
		return b.judge(0, e)
	case notDetectedMagnitude(m) && magErr >= brightestLimit && magErr <= faintestLimit:
		return 0, float32(FluxOf(float64(magErr) + b.offset)), FlagNotDetected
	case notDetectedMagnitude(m):
		return 0, b.depth, FlagNotDetected | FlagErrorsAssumed
	case m <= 0 || m >= faintestMagnitude:
		return junk()
	}
	return b.judge(f, e)
}

// judgeStoredFlux knows a flux's sentinels only by their company: −99 nJy with
// an error of 80 is a measurement.
func (b *bandReading) judgeStoredFlux(f, e float32) (flux, err float32, flags Flags) {
	if math.IsNaN(float64(f)) || f == 0 && !(e > 0) {
		return notObserved()
	}
	flux, err, flags = b.judge(f, e)
	if flags&(FlagInvalidValue|FlagErrorsAssumed) != 0 && f < 0 && isSentinel(float64(f)/b.scale) {
		return notObserved()
	}
	return flux, err, flags
}

func (b *bandReading) judge(f, e float32) (flux, err float32, flags Flags) {
	size := max(f, -f)
	if f == 0 {
		f, flags = 0, FlagNotDetected // not −0
	}
	switch {
	case !(size < brightestFlux):
		return junk()
	case e >= greatestError:
		return notObserved()
	case e > 0 && (f < -negativeSigmas*e || size < faintFlux && e < deepestError):
		return junk()
	case e > 0:
		return f, max(e, leastError, leastRelativeError*size), flags
	case f == 0:
		return 0, b.depth, flags | FlagErrorsAssumed
	case f > 0 && f < faintestFlux || b.noise > 0 && f < -negativeNoises*b.noise:
		return junk()
	}
	return f, 0, FlagErrorsAssumed
}

// maskHoles masks a band that is far fainter than the bands on both sides of
// it, or than the two before it if it is the reddest. No spectrum does that; a
// failed measurement does. The bluest band may be a true dropout.
func (r *Reading) maskHoles(t *Tile) {
	last := len(r.bands) - 1
	for b := 1; b <= last && last >= 2; b++ {
		other := b + 1
		if b == last {
			other = b - 2
		}
		flux, before, after := &t.Flux[b], &t.Flux[b-1], &t.Flux[other]
		for lane, f := range flux[:t.N] {
			if holeRatio*f >= before[lane] || holeRatio*f >= after[lane] || f == 0 {
				continue
			}
			ceiling := holeRatio * (max(f, 0) + r.margin(t, b, lane))
			if ceiling < before[lane]-r.margin(t, b-1, lane) && ceiling < after[lane]-r.margin(t, other, lane) {
				flux[lane], t.Err[b][lane] = 0, noWeight
				t.Flags[lane] |= FlagBandMissing | FlagInvalidValue
				t.junk[b] |= 1 << lane
			}
		}
	}
}

// margin is three times a band's error, or a guess at it.
func (r *Reading) margin(t *Tile, b, lane int) float32 {
	if err := t.Err[b][lane]; err > 0 {
		return 3 * err
	}
	return 3 * max(r.bands[b].noise, defaultNoise)
}

func screenExtra(t *Tile, values *kernel.Vec) {
	for lane, v := range values[:t.N] {
		if !(v > -greatestExtra && v < greatestExtra) || v < -98 && isSentinel(float64(v)) {
			values[lane] = float32(null)
			t.Flags[lane] |= FlagInvalidValue
		}
	}
}
