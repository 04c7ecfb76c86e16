// Package fitter fits galaxy templates to broad-band photometry.
//
// [NewGrid] computes each template's flux through each filter on a grid of
// redshifts. A [Fitter] then finds, for fluxes f with errors σ, the cell with
// the least
//
//	χ² = Σ (f − α·t)²/σ²,   α = max(0, Σ f·t/σ² ÷ Σ t²/σ²),
//
// and the probability of each redshift. [Calibrate] adapts a grid and a prior
// to galaxies of known redshift.
//
// A Fitter is immutable and safe to share. It works on 64 rows at a time, one
// [Vec] for each band, and allocates nothing once each goroutine has its [Result].
package fitter
