package train

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/fnv"
	"math"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

const (
	folds = 5
	// statisticRows bounds the rows behind any statistic or calibration.
	statisticRows = 40_000
	unlabelled    = -1
)

var infinity = float32(math.Inf(1))

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// A sample is the training set, normalised, in memory.
type sample struct {
	bands, extras int
	cells         []float32 // for each row: fluxes, errors as in a schema.Tile, extra inputs
	z, weight     []float32
	lossWeight    []float32 // what the density networks are given in place of weight
	kind          []int8    // an index into the types, or unlabelled
	class         []classSet

	template []int32 // the best at the known redshift, or unlabelled
	fold     []uint8
	shuffled []int
}

func (s *sample) len() int   { return len(s.z) }
func (s *sample) width() int { return 2*s.bands + s.extras }

func (s *sample) row(id int) (flux, err, extras []float32) {
	row := s.cells[id*s.width():][:s.width()]
	return row[:s.bands], row[s.bands : 2*s.bands], row[2*s.bands:]
}

func (s *sample) newTile() *schema.Tile {
	return schema.NewTile(schema.Layout{Bands: make([]string, s.bands), Extras: make([]string, s.extras)})
}

func (s *sample) append(t *schema.Tile, lane int) {
	for _, columns := range [][]vec{t.Flux, t.Err, t.Extras} {
		for k := range columns {
			s.cells = append(s.cells, columns[k][lane])
		}
	}
}

// count gives the number of rows whose k-th cell is finite.
func (s *sample) count(k int) (n int) {
	for id := range s.len() {
		if s.cells[id*s.width()+k] < infinity {
			n++
		}
	}
	return n
}

// normalise gives weights a mean of 1.
func normalise(weights []float32) {
	total := 0.0
	for _, w := range weights {
		total += float64(w)
	}
	for id, w := range weights {
		weights[id] = float32(float64(w) * float64(len(weights)) / total)
	}
}

func (s *sample) dropBand(b int) {
	kept := s.cells[:0]
	for i, cell := range s.cells {
		if k := i % s.width(); k != b && k != s.bands+b {
			kept = append(kept, cell)
		}
	}
	s.cells, s.bands = kept, s.bands-1
}

// place copies a row into a lane.
func (s *sample) place(t *schema.Tile, lane, id int) {
	flux, err, extras := s.row(id)
	for b := range flux {
		t.Flux[b][lane], t.Err[b][lane] = flux[b], err[b]
	}
	for e, value := range extras {
		t.Extras[e][lane] = value
	}
}

// split shuffles the rows by a hash of their values and cuts them into folds, so
// that copies of one row cannot validate each other. It returns a digest of the
// data with its weights and labels, and the number of different rows.
func (s *sample) split(seed uint64, types []string) (sum string, distinct int) {
	digest, keys := sha256.New(), make([]uint64, s.len())
	var buffer []byte
	for id := range keys {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, s.cells[id*s.width():][:s.width()])
		buffer = binary.LittleEndian.AppendUint32(buffer, math.Float32bits(s.z[id]))
		key := fnv.New64a()
		key.Write(buffer)
		buffer = binary.LittleEndian.AppendUint32(buffer, math.Float32bits(s.weight[id]))
		if buffer = append(buffer, byte(s.class[id]), 0); s.kind[id] != unlabelled {
			buffer = append(append(buffer, types[s.kind[id]]...), 0)
		}
		digest.Write(buffer)
		keys[id] = infer.Scramble(key.Sum64() ^ infer.Scramble(seed))
	}
	s.shuffled, s.fold = indices(s.len()), make([]uint8, s.len())
	slices.SortFunc(s.shuffled, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), a-b) })
	for rank, id := range s.shuffled {
		if rank == 0 || keys[s.shuffled[rank-1]] != keys[id] {
			distinct++
		}
		s.fold[id] = uint8((distinct - 1) % folds)
	}
	return hex.EncodeToString(digest.Sum(nil)), distinct
}

// some gives up to n random rows.
func (s *sample) some(n int) []int { return s.shuffled[:min(n, s.len())] }

func filter(ids []int, keep func(id int) bool) []int {
	return slices.DeleteFunc(slices.Clone(ids), func(id int) bool { return !keep(id) })
}

// inFold and outOfFold divide rows. No row is in the fold numbered folds.
func (s *sample) inFold(ids []int, fold int) []int {
	return filter(ids, func(id int) bool { return int(s.fold[id]) == fold })
}

func (s *sample) outOfFold(ids []int, fold int) []int {
	return filter(ids, func(id int) bool { return int(s.fold[id]) != fold })
}

// eachTile visits the rows 64 at a time.
func (s *sample) eachTile(ids []int, visit func(t *schema.Tile, ids []int)) {
	t := s.newTile()
	for chunk := range slices.Chunk(ids, kernel.Lanes) {
		t.N, t.Flags = len(chunk), [kernel.Lanes]schema.Flags{}
		for lane := range kernel.Lanes {
			s.place(t, lane, chunk[lane%len(chunk)])
		}
		visit(t, chunk)
	}
}

func (s *sample) eachView(photometry *stored.Photometry, ids []int, visit func(v *infer.View, ids []int)) {
	v := infer.NewView(photometry)
	s.eachTile(ids, func(t *schema.Tile, ids []int) {
		v.Load(t)
		visit(v, ids)
	})
}

// galaxies gives rows as the fitter takes them.
func (s *sample) galaxies(photometry *stored.Photometry, ids []int) []fitter.Galaxy {
	all, errs := make([]fitter.Galaxy, 0, len(ids)), make([]float32, 0, len(ids)*s.bands)
	s.eachView(photometry, ids, func(v *infer.View, ids []int) {
		for i, id := range ids {
			for b := range v.Err {
				errs = append(errs, v.Err[b][i])
			}
			flux, _, _ := s.row(id)
			all = append(all, fitter.Galaxy{Flux: flux, Err: errs[len(errs)-s.bands:], Magnitude: v.Magnitude[i], Z: s.z[id], Weight: s.weight[id], Class: s.class[id].forFitter()})
		}
	})
	return all
}
