package model

import (
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

// leastToLeave is the size of batch from which the engine may leave some rows for a tile of their own.
const leastToLeave = 512

// leftovers gathers the rows that the engine left unanswered.
type leftovers struct {
	tile  *schema.Tile
	rows  []int     // in the batch
	known []float64 // as in a worker
}

// keep copies some lanes of the worker's tile, with the flags that they came with, and answers each tile that fills.
func (w *worker) keep(lanes uint64, start int, flags *[kernel.Lanes]schema.Flags) {
	from, l := w.tile, &w.left
	known := w.known
	for lane := range kernel.EachLane(lanes) {
		to := len(l.rows)
		for b := range from.Flux {
			l.tile.Flux[b][to], l.tile.Err[b][to] = from.Flux[b][lane], from.Err[b][lane]
		}
		for k := range from.Extras {
			l.tile.Extras[k][to] = from.Extras[k][lane]
		}
		if l.tile.Flags[to], l.rows = flags[lane], append(l.rows, start+lane); len(known) > 0 {
			l.known = append(l.known, known[lane])
		}
		if len(l.rows) == kernel.Lanes {
			w.answerLeftovers()
		}
	}
}

// answerLeftovers replaces what the columns hold for the rows that were kept.
func (w *worker) answerLeftovers() {
	l, usual := &w.left, w.tile
	if len(l.rows) == 0 {
		return
	}
	w.tile, w.known, l.tile.N = l.tile, l.known, len(l.rows)
	w.answerTile(false)
	for _, c := range w.filling {
		c.replace(l.rows)
	}
	w.tile, l.rows, l.known = usual, l.rows[:0], l.known[:0]
}
