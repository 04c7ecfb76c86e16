package infer

import (
	"errors"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/nn"
)

// A densityEstimator blends density networks with the templates, if there are any.
type densityEstimator struct {
	*Engine
	networks *nn.Density
	features *Features
	inputs   []vec
	scratch  nn.Scratch
	means    []vec // one for each member
	// The places among the networks' heads, or −1.
	typeHead, classHead int
}

func prepareDensity(m *Model) (func(*Engine) estimator, error) {
	d := m.Density
	members, err := stored.Committee(d.Members)
	if err != nil {
		return nil, err
	}
	networks := &nn.Density{Heads: m.DensityHeads(), Members: members}
	if err := networks.Validate(); err != nil {
		return nil, err
	}
	bands, extras := len(m.Layout.Bands), len(m.Layout.Extras)
	typeHead, classHead := slices.Index(d.Heads, stored.HeadType), slices.Index(d.Heads, stored.HeadClass)
	if len(d.Scaling.Inputs) != MeasureCount(bands, extras) || members[0].Widths.Inputs() != FeatureCount(bands, extras) ||
		(typeHead >= 0) != (len(m.Types) > 0) || (classHead >= 0) != (len(m.Classes) > 0) || !(d.OutsideAt > 0) {
		return nil, errors.New("its networks are for other inputs or classes")
	}
	return func(e *Engine) estimator {
		e.mixture = networks.NewMixture()
		return &densityEstimator{
			Engine: e, networks: networks, features: NewFeatures(d), inputs: make([]vec, FeatureCount(bands, extras)),
			means: make([]vec, len(members)), typeHead: typeHead, classHead: classHead,
		}
	}, nil
}

func (d *densityEstimator) redshift() Floats { return Floats{d.summary.quantile(0.5), &d.answered} }

func (d *densityEstimator) predict() {
	kernel.Below(d.gapped, d.View.Observed, float32(len(d.View.Flux)))
	d.features.Fill(d.inputs, d.View)
	d.networks.Predict(d.mixture, d.inputs, &d.scratch)
	if d.typeHead >= 0 {
		d.types = d.mixture.Classes[d.typeHead]
	}
	if d.classHead >= 0 {
		for c, class := range d.Classes[1:] {
			kernel.Clamp(d.probabilityOf(class), &d.mixture.Classes[d.classHead][1+c], 0, 1)
		}
		if *d.star = *d.pStar; d.Density.StarWidth > 0 {
			d.placeStars()
		}
	}
}

func (d *densityEstimator) estimateNetworks() {
	d.predict()
	if d.fitter != nil && d.fitter.Coarse != nil && d.Templates.GalaxyEnd > 0 {
		d.findFar()
	}
	d.blender.networksDensity(d.Density.Inside, &d.Evidence)
	d.blender.median(d.zANN)
}

func (d *densityEstimator) estimate() {
	d.estimateNetworks()
	d.scatterOfMeans()
	if d.fit == nil {
		d.summary.describe(alone(d.blender.networks))
		return
	}
	d.fitTemplates()
	d.blender.fitterDensity(&d.Evidence)
	d.blender.median(d.zTemplate)
	d.summary.describe(d.blender.combine(d.Density.Inside, &d.Evidence))
}

// scatterOfMeans finds the scatter of the members' redshifts, each exp(Σ weight·mean) − 1.
func (d *densityEstimator) scatterOfMeans() {
	each := d.Density.Gaussians
	clear(d.means)
	for m := range d.means {
		place := &d.means[m]
		kernel.AddProducts(d.mixture.Weight[m*each:][:each], d.mixture.Mean[m*each:], place)
		kernel.Affine(place, place, float32(1/d.grid.Step), 0)
		kernel.Clamp(place, place, 0, float32(d.grid.N-1))
		d.grid.Convert(place, place)
	}
	nn.Scatter(d.scatter, d.means)
}
