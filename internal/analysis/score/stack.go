package score

// Redshift histograms have StackBinsPerUnit bins to a unit of z, from 0 to
// stackTop. What lies outside goes in the end bins.
const (
	StackBinsPerUnit = 200
	stackTop         = 16
	stackBins        = stackTop * StackBinsPerUnit
)

func stackBin(z float64) int {
	return clampBin(z*StackBinsPerUnit, stackBins)
}

// clampBin is the whole part of x, kept within n bins.
func clampBin(x float64, n int) int {
	switch {
	case x >= float64(n):
		return n - 1
	case x > 0:
		return int(x)
	}
	return 0
}

// stack adds up densities made of flat steps. It records only where the density
// changes, so that a wide p(z) costs no more than a narrow one.
type stack struct {
	// rise is the change of the density within a bin. The bin's mass is that of
	// the density at its end, less lack.
	bins [stackBins + 1]struct{ rise, lack float64 }
}

// rise changes the density from z on, which must be from 0 to stackTop.
func (s *stack) rise(z, by float64) {
	x := z * StackBinsPerUnit
	whole := int(x)
	bin := &s.bins[whole]
	bin.rise += by
	bin.lack += by * (x - float64(whole))
}

// spread adds mass evenly between any two redshifts.
func (s *stack) spread(from, to, mass float64) {
	put := func(bin int, mass float64) { s.bins[bin].lack -= mass * StackBinsPerUnit }
	if stackBin(from) == stackBin(to) {
		put(stackBin(from), mass)
		return
	}
	height, low, high := mass/(to-from), max(from, 0), min(to, stackTop)
	put(0, height*(low-from))
	put(stackBins-1, height*(to-high))
	s.rise(low, height)
	s.rise(high, -height)
}

func (s *stack) masses() []float64 {
	masses, height := make([]float64, stackBins), 0.0
	for i := range masses {
		height += s.bins[i].rise
		masses[i] = max(height-s.bins[i].lack, 0) / StackBinsPerUnit
	}
	return masses
}
