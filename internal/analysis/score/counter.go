package score

// counter is a histogram of weights. Hundreds are in use at once, too many for
// the cache, so each queues its additions and makes them together.
type counter struct {
	bins  []float64
	queue []addition
}

type addition struct {
	bin    int
	weight float64
}

const queueLength = 1024

func newCounter(bins int) counter { return counter{bins: make([]float64, bins)} }

func (c *counter) add(bin int, weight float64) {
	if len(c.queue) == queueLength {
		c.sums()
	}
	c.queue = append(c.queue, addition{bin, weight})
}

// sums returns the weight in each bin, which the caller may add to.
func (c *counter) sums() []float64 {
	for _, a := range c.queue {
		c.bins[a.bin] += a.weight
	}
	c.queue = c.queue[:0]
	return c.bins
}
