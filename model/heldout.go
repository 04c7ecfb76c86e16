package model

import "github.com/photoz/photoz/model/internal/stored"

// MostHeldOut bounds the rows that [Model.HeldOut] knows.
const MostHeldOut = stored.MostHeldOut

// HeldOut recognises a training row by its photometry and its known redshift z. It gives the z_phot
// and z_mean that the row got from a model trained without it, which unlike the model's own are not
// optimistic. A model of the default recipe keeps them for up to [MostHeldOut] of its rows.
func (m *Model) HeldOut(row Photometry, z float64) (zPhot, zMean float64, found bool) {
	answer, found := m.ready.HeldOut.Find(stored.HeldOutKey(float32(z), row.Flux))
	return float64(answer.ZPhot), float64(answer.ZMean), found
}
