package train

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
)

const (
	mostComponents = 12
	// rowsPerBand is the least that a component is fitted to, on average.
	rowsPerBand            = 25
	jointRows, jointRounds = 8000, 25
	// leastScatter, in magnitudes, lets a band's zero point drift a little.
	leastScatter = 0.02
	// Each round leaves out this share of the rows, the most surprising, so that junk shapes no component.
	trimmed = 0.005
	// falseAlarms is the share of the training rows that is put outside the mixture.
	falseAlarms = 0.006
	// Rows that are brighter than this share are scored as if they were that faint.
	brightShare = 0.02
	// surprisePerMagnitude turns surprise into the excess that moves the blend.
	surprisePerMagnitude = 40
)

// A jointFit fits the domain's mixture by expectation-maximisation.
type jointFit struct {
	*trainer
	mixture *stored.Mixture
	ids     []int
	// mags has the magnitudes of each row of ids, with NaN for a band that is not seen.
	mags       [][]float64
	magnitudes []float64
}

// learnJoint describes the photometry as measured. A row's noise is added again when it is
// scored, so that noisier rows are allowed for, and a row with smaller errors is not judged more harshly.
func (t *trainer) learnJoint() *stored.Mixture {
	bands := t.rows.bands
	f := &jointFit{trainer: t, ids: t.rows.some(jointRows), mixture: &stored.Mixture{
		Rank: min(bands-1, infer.MostRank), Reference: make([]float32, bands), Span: surprisePerMagnitude,
	}}
	f.collect()
	components := min(max(len(f.ids)/(rowsPerBand*bands), 1), mostComponents)
	shares := make([][]float64, len(f.ids))
	order := indices(len(f.ids))
	// The first components are slices of the sample in magnitude, each halved in its widest colour.
	floats.Argsort(append([]float64(nil), f.magnitudes...), order)
	blue, red := t.model.Photometry.Order[0], t.model.Photometry.Order[bands-1]
	var colours values
	for _, mags := range f.mags {
		if colour := mags[blue] - mags[red]; !math.IsNaN(colour) {
			colours = append(colours, colour)
		}
	}
	usual := float64(colours.quantile(0.5))
	for rank, i := range order {
		k := rank * components / len(order)
		if k &^= 1; f.mags[i][blue]-f.mags[i][red] > usual {
			k = min(k+1, components-1)
		}
		shares[i] = make([]float64, components)
		shares[i][k] = float64(t.rows.weight[f.ids[i]])
	}
	for range jointRounds {
		f.maximise(shares)
		shares = f.expect()
	}
	var surprises weightedValues
	f.score(t.rows.some(statisticRows), func(id int, least float32, _ func(int) float32) {
		surprises.add(least, t.rows.weight[id])
	})
	f.mixture.Limit = surprises.quantile(1 - falseAlarms)
	return f.mixture
}

func (f *jointFit) collect() {
	f.rows.eachView(&f.model.Photometry, f.ids, func(v *infer.View, ids []int) {
		for i := range ids {
			mags := make([]float64, len(v.Mag))
			for b := range mags {
				if mags[b] = float64(v.Mag[b][i]); v.Seen[b][i] == 0 {
					mags[b] = math.NaN()
				}
			}
			f.mags, f.magnitudes = append(f.mags, mags), append(f.magnitudes, float64(v.Magnitude[i]))
		}
	})
	f.mixture.Brightest = append(values(nil), f.magnitudes...).quantile(brightShare)
	for i, mags := range f.mags {
		dimming := max(float64(f.mixture.Brightest)-f.magnitudes[i], 0)
		floats.AddConst(dimming, mags)
		f.magnitudes[i] += dimming
	}
}

// score visits rows with their least surprise, and their surprise in each component.
func (f *jointFit) score(ids []int, visit func(id int, least float32, in func(component int) float32)) {
	joint := infer.NewJoint(f.mixture)
	var least vec
	f.rows.eachView(&f.model.Photometry, ids, func(v *infer.View, ids []int) {
		joint.Score(&least, v)
		for i, id := range ids {
			visit(id, least[i], func(k int) float32 { return joint.Surprise[k][i] })
		}
	})
}

// expect divides each row's weight among the components.
func (f *jointFit) expect() (shares [][]float64) {
	var surprises values
	f.score(f.ids, func(id int, least float32, in func(int) float32) {
		row := make([]float64, len(f.mixture.Components))
		for k := range row {
			if gap := float64(in(k) - least); gap < 10 { // any further has under 1%
				row[k] = math.Exp(-gap / 2)
			}
		}
		floats.Scale(float64(f.rows.weight[id])/max(floats.Sum(row), 1), row)
		shares, surprises = append(shares, row), append(surprises, float64(least))
	})
	limit := float64(append(values(nil), surprises...).quantile(1 - trimmed))
	for i, surprise := range surprises {
		if surprise > limit {
			clear(shares[i])
		}
	}
	return shares
}

// maximise fits each component to its shares of the rows, and drops one that has too few.
func (f *jointFit) maximise(shares [][]float64) {
	x, total := f.mixture, 0.0
	for _, row := range shares {
		total += floats.Sum(row)
	}
	x.Components = nil
	logVariance := make([]float64, len(x.Reference))
	for k := range shares[0] {
		mean, covariance, weight := f.moments(shares, k)
		if weight*float64(len(shares)) < total*float64(len(mean)+1) && (len(x.Components) > 0 || k < len(shares[0])-1) {
			continue
		}
		c := factorise(mean, covariance, x.Rank)
		c.LnWeight = float32(math.Log(max(weight/total, 1e-9)))
		for b, variance := range c.Variance {
			logVariance[b] += weight / total * math.Log(float64(variance))
		}
		x.Components = append(x.Components, c)
	}
	for b := range x.Reference {
		x.Reference[b] = float32(math.Exp(logVariance[b]))
	}
}

// moments takes a missing band to have the component's mean colour.
func (f *jointFit) moments(shares [][]float64, k int) (mean []float64, covariance *mat.SymDense, weight float64) {
	bands := f.rows.bands
	mean, covariance = make([]float64, bands), mat.NewSymDense(bands, nil)
	colour, seen, magnitude := make([]float64, bands), make([]float64, bands), 0.0
	for i, mags := range f.mags {
		share := shares[i][k]
		weight, magnitude = weight+share, magnitude+share*f.magnitudes[i]
		for b, mag := range mags {
			if !math.IsNaN(mag) {
				colour[b], seen[b] = colour[b]+share*(mag-f.magnitudes[i]), seen[b]+share
			}
		}
	}
	const tiny = 1e-30
	magnitude /= weight + tiny
	for b := range mean {
		mean[b] = magnitude + colour[b]/(seen[b]+tiny)
	}
	offset := mat.NewVecDense(bands, nil)
	for i, mags := range f.mags {
		if shares[i][k] == 0 {
			continue
		}
		for b, mag := range mags {
			if offset.SetVec(b, mag-mean[b]); math.IsNaN(mag) {
				offset.SetVec(b, f.magnitudes[i]-magnitude)
			}
		}
		covariance.SymRankOne(covariance, shares[i][k]/weight, offset)
	}
	for b := range bands { // a band that the component hardly ever has may be anything
		covariance.SetSym(b, b, covariance.At(b, b)+weight/(seen[b]*float64(len(shares))/10+weight+tiny)*(1-seen[b]/(weight+tiny)))
	}
	return mean, covariance, weight
}

// factorise keeps a covariance's leading axes, and puts what they leave on the diagonal.
func factorise(mean []float64, covariance *mat.SymDense, rank int) (c stored.Component) {
	var (
		eigen mat.EigenSym
		axes  mat.Dense
	)
	eigen.Factorize(covariance, true)
	eigen.VectorsTo(&axes)
	variances, minor := eigen.Values(nil), len(mean)-rank // ascending
	rest := floats.Sum(variances[:minor]) / float64(minor)
	for b := range mean {
		left := covariance.At(b, b)
		for axis := len(mean) - 1; axis >= minor; axis-- {
			loading := axes.At(b, axis) * math.Sqrt(max(variances[axis]-rest, 0))
			c.Loadings, left = append(c.Loadings, float32(loading)), left-loading*loading
		}
		c.Mean, c.Variance = append(c.Mean, float32(mean[b])), append(c.Variance, float32(max(left, leastScatter*leastScatter)))
	}
	return c
}
