// Package schema says what a catalogue's row means: which columns hold its
// photometry, in what unit, which values are sentinels or junk, and how
// Galactic extinction is removed. It also names the output columns and flags.
//
// Training calls [NewLayout] once and stores the [Layout] in the model. Training
// and inference then call [Resolve] for each Arrow schema they meet, and
// [Reading.Normalise] for each tile of 64 rows.
//
// Nothing here retains or releases an Arrow batch: all are borrowed.
package schema
