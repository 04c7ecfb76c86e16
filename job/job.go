// Package job runs whole jobs from catalogue files to a file: [Estimate] adds redshifts, and [Convert] changes the format.
//
// The inputs are those of [catalog.Open]. Every row is written once, in order, and memory does not grow with
// their number. The output appears only when it is complete, so a job that fails or is cancelled changes nothing.
// [EstimateFolder] instead writes one such output for each input file, and carries on where an earlier run stopped.
package job

import (
	"errors"

	"github.com/photoz/photoz/catalog"
)

// Progress is told how many rows have been written so far, out of a total that is -1 if it is not known.
// It is first called with 0, and never by two goroutines at once.
type Progress func(done, total int64)

// start makes the first report, and returns a Progress that is not nil.
func (p Progress) start(total int64) Progress {
	if p == nil {
		p = func(int64, int64) {}
	}
	p(0, total)
	return p
}

// open opens the inputs of a job, and refuses outputs that cannot be written or would replace one of them.
func open(inputs []string, options catalog.Options, outputs ...string) (*catalog.Source, error) {
	for _, output := range outputs {
		if err := catalog.CheckOutput(output); err != nil {
			return nil, err
		}
	}
	source, err := catalog.Open(inputs, options)
	if err != nil {
		return nil, err
	}
	if err := source.CheckNotInput(outputs...); err != nil {
		return nil, errors.Join(err, source.Close())
	}
	return source, nil
}
