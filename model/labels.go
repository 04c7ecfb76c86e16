package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

const (
	maxTypes = 32
	// beyondStars is a redshift that no star has.
	beyondStars = 0.005
)

// typeIndex numbers the labels as they come. The usual ones may be in any letter case.
func (t *trainer) typeIndex(label string) (int8, error) {
	if label == "" {
		return unlabelled, nil
	}
	index := slices.IndexFunc(t.Types, func(known string) bool { return strings.EqualFold(known, label) })
	if index < 0 {
		if index = len(t.Types); index == maxTypes {
			return 0, fmt.Errorf("the column of spectral types has more than %d different values, such as %q: give it a few classes, or drop it", maxTypes, label)
		}
		t.Types = append(t.Types, label)
	}
	return int8(index), nil
}

// settleLabels gives the weights a mean of 1, and decides whether stars can be learnt.
func (t *trainer) settleLabels() error {
	rows, total, galaxies := t.rows, 0.0, 0
	t.Stars = slices.Contains(rows.star, 1)
	for id, w := range rows.weight {
		total += float64(w)
		if rows.star[id] == 1 || rows.z[id] < beyondStars {
			continue
		}
		if galaxies++; t.Stars {
			rows.star[id] = 0 // also where only the stars' file had classes
		}
	}
	for id, w := range rows.weight {
		rows.weight[id] = float32(float64(w) * float64(rows.len()) / total)
	}
	if galaxies < 2*folds {
		return errors.New("nearly every training row is a star, or has a redshift of zero: add galaxies, or check --z-column")
	}
	return nil
}

// matchTemplates finds each galaxy's best template at its known redshift.
func (t *trainer) matchTemplates() {
	rows, matcher := t.rows, t.contents.Templates.NewMatcher()
	rows.template = slices.Repeat([]int32{unlabelled}, rows.len())
	for ids := range slices.Chunk(rows.withoutStars(indices(rows.len())), statisticRows) {
		for i, galaxy := range rows.galaxies(&t.Sky, ids) {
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
		t.Provenance.TypeSource = fmt.Sprintf("the catalogue's %d labels", labelled)
	} else {
		rows.kind = slices.Repeat([]int8{unlabelled}, rows.len())
		for id, best := range rows.template {
			if best != unlabelled {
				rows.kind[id] = int8(slices.Index(t.Types, t.contents.Templates.Grid.Templates[best].Type))
				t.Provenance.TypeSource = "the best template at the known redshift (model-labelled)"
			}
		}
	}
	occurring := map[int8]bool{}
	for _, kind := range rows.kind {
		occurring[kind] = true
	}
	delete(occurring, unlabelled)
	kinds, all := slices.Sorted(maps.Keys(occurring)), t.Types
	t.Types = nil
	for _, kind := range kinds {
		t.Types = append(t.Types, all[kind])
	}
	for id, kind := range rows.kind {
		rows.kind[id] = int8(slices.Index(kinds, kind))
	}
}
