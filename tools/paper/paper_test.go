package main

import (
	"math"
	"testing"

	"github.com/photoz/photoz/model"
)

func TestCWWGalaxiesGetTheirTypesAndRedshifts(t *testing.T) {
	m, err := newMock(true)
	if err != nil {
		t.Fatal(err)
	}
	c, err := m.compare(t.Context(), model.TrainOptions{})
	if err != nil {
		t.Fatal(err)
	}
	types, err := classify(c.test)
	if err != nil {
		t.Fatal(err)
	}
	if committee, fitter := types.Committee.Wrong(), types.Fitter.Wrong(); committee > 0.02 || fitter > 0.02 {
		t.Errorf("the committee misclassifies %.3f and the fitter %.3f, want at most 0.02", committee, fitter)
	}
	if c.Committee.Rows != mockRows || c.Committee.RMS > 0.12 {
		t.Errorf("the committee has an rms of %.3f on %d rows, want at most 0.12 on all", c.Committee.RMS, c.Committee.Rows)
	}
}

func TestDepthBeatsWidthAndCommitteesTheirMembers(t *testing.T) {
	m, err := newMock(false)
	if err != nil {
		t.Fatal(err)
	}
	var rms []float64
	for _, architecture := range []string{"6:10:10:1", "6:30:1"} { // 191 weights, and 241
		r, err := m.tryArchitecture(t.Context(), architecture)
		if err != nil {
			t.Fatal(err)
		}
		if r.Committee.RMS >= r.Single.RMS {
			t.Errorf("%s: the committee has an rms of %.4f, and its members %.4f", architecture, r.Committee.RMS, r.Single.RMS)
		}
		rms = append(rms, r.Committee.RMS)
	}
	if rms[0] >= rms[1] {
		t.Errorf("two layers give an rms of %.4f, and one wide layer %.4f", rms[0], rms[1])
	}
}

func TestScoreLeavesOutRowsWithoutAnEstimate(t *testing.T) {
	s := scoreOf([]float64{0.7, 2.4, math.NaN()}, []float64{1, 2, 3})
	if s.Rows != 2 || math.Abs(s.Mean+0.05) > 1e-12 || math.Abs(s.RMS-0.5/math.Sqrt2) > 1e-12 {
		t.Errorf("got %+v", s)
	}
}
