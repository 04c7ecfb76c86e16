package schema

import (
	"fmt"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
)

// Range summarises a column's values as they are stored.
type Range struct {
	// Min and Max are over the Values cells that hold data.
	Values int     `json:"values"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	// Sentinels counts the other cells by what they hold: "99", "-9999", "null".
	Sentinels map[string]int `json:"sentinels,omitempty"`
}

// AddValue counts one finite value.
func (r *Range) AddValue(v float64) {
	if r.Values++; r.Values == 1 {
		r.Min, r.Max = v, v
	}
	r.Min, r.Max = min(r.Min, v), max(r.Max, v)
}

func (r *Range) addSentinel(v float64) {
	const mostKinds = 8
	name := strconv.FormatFloat(v, 'g', 5, 64)
	switch {
	case math.IsNaN(v):
		name = "null"
	case math.IsInf(v, 1):
		name = "inf"
	case v == notANumber:
		name = "not a number"
	case r.Sentinels[name] == 0 && len(r.Sentinels) >= mostKinds:
		name = "other"
	}
	if r.Sentinels == nil {
		r.Sentinels = map[string]int{}
	}
	r.Sentinels[name]++
}

// AddColumn counts a batch's column, if it holds plain numbers, knowing nothing
// of its meaning. In a column of floats the customary sentinels are set apart.
func (r *Range) AddColumn(batch arrow.RecordBatch, column int) {
	id := batch.Column(column).DataType().ID()
	if !arrow.IsFloating(id) && !arrow.IsInteger(id) {
		return
	}
	var values [kernel.Lanes]float64
	for start, rows := 0, int(batch.NumRows()); start < rows; start += kernel.Lanes {
		n := min(kernel.Lanes, rows-start)
		readWide(batch, source{column: column, element: -1}, start, values[:n])
		for _, v := range values[:n] {
			if size := math.Abs(v); !(size <= math.MaxFloat64) || arrow.IsFloating(id) && size > 98 && isSentinel(-size) {
				r.addSentinel(v)
			} else {
				r.AddValue(v)
			}
		}
	}
}

// BandCensus says how a band is read, and how many rows are in each state.
type BandCensus struct {
	Band string `json:"band"`
	// Column is "" for a band declared missing.
	Column      string    `json:"column,omitempty"`
	ErrorColumn string    `json:"error_column,omitempty"`
	IvarColumn  string    `json:"ivar_column,omitempty"`
	Unit        Unit      `json:"unit,omitempty"`
	MagSystem   MagSystem `json:"mag_system,omitempty"`
	// Extinction is the correction applied, such as "3.237 × ebv", or "".
	Extinction string `json:"extinction,omitempty"`

	// Range covers the measured values, in Unit and before any correction.
	Range
	NotDetected int `json:"not_detected"`
	NotObserved int `json:"not_observed"`
	Junk        int `json:"junk"`
	// ErrorsAssumed counts the measured values that have no usable error.
	ErrorsAssumed int `json:"errors_assumed"`
}

// Census is what a reading makes of a catalogue.
type Census struct {
	Bands []BandCensus `json:"bands"`
	// Flags counts the rows that have each flag, by name.
	Flags map[string]int `json:"flags"`
}

// Describe returns a census of no rows.
func (r *Reading) Describe() Census {
	c := Census{Bands: make([]BandCensus, len(r.bands)), Flags: map[string]int{}}
	for i, b := range r.bands {
		d := BandCensus{Band: b.name, Column: b.value.name, ErrorColumn: b.err.name, Unit: b.unit.name, MagSystem: b.system, Extinction: b.extinction.name}
		if b.ivar {
			d.ErrorColumn, d.IvarColumn = "", b.err.name
		}
		if b.extinction.errorsOnly {
			d.Extinction = ""
		} else if b.extinction.found() && b.extinction.coefficient != 1 {
			d.Extinction = fmt.Sprintf("%.5g × %s", b.extinction.coefficient, b.extinction.name)
		}
		c.Bands[i] = d
	}
	return c
}

// Count adds a batch to a census that [Reading.Describe] began for this layout.
func (r *Reading) Count(batch arrow.RecordBatch, c *Census) {
	t := NewTile(Layout{Bands: make([]string, len(r.bands)), Extras: make([]string, len(r.extras))})
	var counts Counts
	var stored [kernel.Lanes]float64
	for start := 0; start < int(batch.NumRows()); start += kernel.Lanes {
		r.Normalise(batch, start, t)
		for _, flags := range t.Flags[:t.N] {
			counts.AddRow(flags)
		}
		for b, band := range r.bands {
			if !band.value.found() {
				c.Bands[b].NotObserved += t.N
				continue
			}
			readWide(batch, band.value, start, stored[:t.N])
			for lane, v := range stored[:t.N] {
				c.Bands[b].add(v, t.Flux[b][lane], t.Err[b][lane], t.junk[b]&(1<<lane) != 0)
			}
		}
	}
	for name, flag := range FlagNames() {
		if n := counts.Flagged(flag); n > 0 {
			c.Flags[name] += n
		}
	}
}

func (c *BandCensus) add(stored float64, flux, err float32, junk bool) {
	switch {
	case junk:
		c.Junk++
	case err == noWeight:
		c.NotObserved++
		c.addSentinel(stored)
	case flux == 0:
		c.NotDetected++
		c.addSentinel(stored)
	default:
		c.AddValue(stored)
		if err == 0 {
			c.ErrorsAssumed++
		}
	}
}
