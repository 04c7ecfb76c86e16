package train

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

const maxTypes = 32

// typeIndex numbers the labels as they come. The usual ones may be in any letter case.
func (t *trainer) typeIndex(label string) (int8, error) {
	if label == "" {
		return unlabelled, nil
	}
	index := slices.IndexFunc(t.model.Types, func(known string) bool { return strings.EqualFold(known, label) })
	if index < 0 {
		if index = len(t.model.Types); index == maxTypes {
			return 0, fmt.Errorf("the column of spectral types has more than %d different values, such as %q: give it a few classes, or drop it", maxTypes, label)
		}
		t.model.Types = append(t.model.Types, label)
	}
	return int8(index), nil
}

// matchTemplates finds each galaxy's or quasar's best template at its known redshift.
func (t *trainer) matchTemplates() {
	setup := t.model.Setup()
	rows, matcher := t.rows, setup.NewMatcher()
	rows.template = slices.Repeat([]int32{unlabelled}, rows.len())
	for ids := range slices.Chunk(rows.without(star, indices(rows.len())), statisticRows) {
		for i, galaxy := range rows.galaxies(&t.model.Photometry, ids) {
			rows.template[ids[i]] = int32(floats.MaxIdx(matcher.Match(galaxy)))
		}
	}
}

// settleTypes labels the rows by their best template, unless the catalogue had
// enough labels, and keeps the types that occur.
func (t *trainer) settleTypes() {
	rows := t.rows
	labelled := len(filter(rows.shuffled, func(id int) bool { return rows.kind[id] != unlabelled }))
	if labelled >= min(leastTrainingRows, rows.len()/2) {
		t.model.Provenance.TypeSource = fmt.Sprintf("the catalogue's %d labels", labelled)
	} else {
		rows.kind = slices.Repeat([]int8{unlabelled}, rows.len())
		for id, best := range rows.template {
			if best != unlabelled {
				rows.kind[id] = int8(slices.Index(t.model.Types, t.model.Templates.List[best].Type))
				t.model.Provenance.TypeSource = "the best template at the known redshift (model-labelled)"
			}
		}
	}
	occurring := map[int8]bool{}
	for _, kind := range rows.kind {
		occurring[kind] = true
	}
	delete(occurring, unlabelled)
	kinds, all := slices.Sorted(maps.Keys(occurring)), t.model.Types
	t.model.Types = nil
	for _, kind := range kinds {
		t.model.Types = append(t.model.Types, all[kind])
	}
	for id, kind := range rows.kind {
		rows.kind[id] = int8(slices.Index(kinds, kind))
	}
}
