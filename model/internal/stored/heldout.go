package stored

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sort"
)

// HeldOut has the answers that networks and templates trained without a row gave for it. It shapes no
// row's result. Each entry is little-endian: a [HeldOutKey] of 32 bits, in ascending order, and then
// z_phot and z_mean in 16 bits each, as ln(1+z) in steps of heldOutStep.
type HeldOut []byte

const (
	// MostHeldOut bounds the entries that a new model stores.
	MostHeldOut = 40_000

	heldOutSize = 8
	heldOutStep = 1.0 / (1 << 14)
)

// A HeldOutAnswer is one entry of a [HeldOut].
type HeldOutAnswer struct {
	Key          uint32
	ZPhot, ZMean float32
}

// HeldOutKey recognises a row by its known redshift and its fluxes, which it does not give away. They are
// rounded, to 0.0001 and 0.1 mag, so that another file format or processor nearly always gives the same key.
func HeldOutKey(z float32, flux []float32) uint32 {
	rounded := binary.LittleEndian.AppendUint32(nil, uint32(int32(math.Round(1e4*float64(z)))))
	for _, f := range flux {
		if f > 0 {
			rounded = append(rounded, uint8(int(math.Round(8*math.Log2(float64(f))))))
		}
	}
	return crc32.ChecksumIEEE(rounded)
}

// NewHeldOut sorts the answers, and packs them.
func NewHeldOut(answers []HeldOutAnswer) (h HeldOut) {
	slices.SortStableFunc(answers, func(a, b HeldOutAnswer) int { return cmp.Compare(a.Key, b.Key) })
	for _, a := range answers {
		h = binary.LittleEndian.AppendUint32(h, a.Key)
		for _, z := range []float32{a.ZPhot, a.ZMean} {
			h = binary.LittleEndian.AppendUint16(h, uint16(min(math.Log1p(float64(max(z, 0)))/heldOutStep+0.5, math.MaxUint16)))
		}
	}
	return h
}

// Find gives the answer with a key, if there is one.
func (h HeldOut) Find(key uint32) (HeldOutAnswer, bool) {
	i, found := sort.Find(len(h)/heldOutSize, func(i int) int { return cmp.Compare(key, binary.LittleEndian.Uint32(h[i*heldOutSize:])) })
	if !found {
		return HeldOutAnswer{}, false
	}
	z := func(offset int) float32 {
		return float32(math.Expm1(heldOutStep * float64(binary.LittleEndian.Uint16(h[i*heldOutSize+offset:]))))
	}
	return HeldOutAnswer{key, z(4), z(6)}, true
}
