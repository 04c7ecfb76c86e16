package curvefile

import (
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/schema"
)

// ReadTranslation reads EAZY's translate file.
func ReadTranslation(file string) (schema.Translation, error) {
	return parseFile(file, schema.ParseTranslation)
}

// A FilterFile is EAZY's FILTER.RES. Each curve has a line with its number of points and its
// name, and then that many lines with an index, a wavelength in Å and the response per photon.
type FilterFile []numberedCurve

type numberedCurve struct {
	table
	name string
	line int
}

// ReadFilterFile reads all the curves. Only those that are asked for must be usable passbands.
func ReadFilterFile(file string) (FilterFile, error) { return parseFile(file, parseFilterFile) }

func parseFilterFile(text string) (FilterFile, error) {
	var (
		curves      FilterFile
		due, number int
	)
	for line := range strings.SplitSeq(lineEnds.Replace(text), "\n") {
		number++
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0][0] == '#' {
			continue
		}
		row, isNumbers := numbers(line)
		if due == 0 {
			due, _ = strconv.Atoi(fields[0])
			if due < 1 || isNumbers && len(row) > 1 {
				return nil, fmt.Errorf("line %d is %.60q, but filter %d must start there, with its number of points and its name: check the number of the filter before it, and that this is a FILTER.RES",
					number, line, len(curves)+1)
			}
			curves = append(curves, numberedCurve{name: path.Base(append(fields, "unnamed")[1]), line: number})
			continue
		}
		c := &curves[len(curves)-1]
		if !isNumbers || len(row) < 3 {
			return nil, fmt.Errorf("line %d is %.60q, but filter %d, from line %d, has %d points to come: each is an index, a wavelength and a response", number, line, len(curves), c.line, due)
		}
		c.wave, c.value, due = append(c.wave, row[1]), append(c.value, row[2]), due-1
	}
	switch {
	case len(curves) == 0:
		return nil, errors.New("it has no filter")
	case due > 0:
		return nil, fmt.Errorf("it ends %d points before the end of filter %d: it may be cut short", due, len(curves))
	}
	return curves, nil
}

// Filter returns a curve by its place in the file, from 1.
func (f FilterFile) Filter(number int) (fitter.Filter, error) {
	if number < 1 || number > len(f) {
		return fitter.Filter{}, fmt.Errorf("there is no filter %d, only 1 to %d: use the FILTER.RES that came with the catalogue", number, len(f))
	}
	c := f[number-1]
	filter, err := fitter.NewFilter(fmt.Sprintf("%.60s (%d)", c.name, number), c.wave, c.value)
	if err != nil {
		return filter, fmt.Errorf("line %d: %w", c.line, err)
	}
	return filter, nil
}
