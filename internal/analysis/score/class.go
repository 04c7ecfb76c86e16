package score

import (
	"slices"
	"strings"

	"github.com/photoz/photoz/schema"
)

// ClassScores describes the rows of one true class.
type ClassScores struct {
	Name       string `json:"name"`
	Rows       int64  `json:"rows"`
	RowsScored int64  `json:"rows_scored"`
	// Completeness is the share of the class that is judged to be of it, and
	// Purity the share of the rows judged so that are.
	Completeness Number `json:"completeness"`
	Purity       Number `json:"purity"`
	Estimators
}

// noAnswer stands in the confusion matrix for the class of a row with no z_phot.
const noAnswer = "no answer"

var classOrder = []schema.Class{schema.ClassGalaxy, schema.ClassQuasar, schema.ClassStar, schema.ClassUnknown}

// maxSpellings bounds the memory that a column of free text can take.
const maxSpellings = 256

// classes accumulates what is known of each true class.
type classes struct {
	spellings map[string]schema.Class
	rows      [schema.ClassStar + 1]int64
	groups    [schema.ClassStar + 1]*group
	pairs     pairs
	// unread counts the rows whose text is not a class, and example is the first such text.
	unread  int64
	example string
}

// add counts a row, and returns its true class.
func (k *classes) add(l *layout, c *chunk, i int, weight float64) schema.Class {
	if l.class == "" {
		return schema.ClassUnknown
	}
	class := k.parse(c.class(i))
	k.rows[class]++
	if class != schema.ClassUnknown && finite(c.flags[i]) {
		k.pairs[class][l.judgedClass(uint32(int64(c.flags[i])), c.estimates[0][i])].add(weight)
	}
	return class
}

func (k *classes) parse(text string) schema.Class {
	class, ok := k.spellings[text]
	if ok {
		return class
	}
	if class, ok = schema.ParseClass(text); !ok {
		if k.unread++; k.unread == 1 {
			k.example = strings.Clone(shorten(text))
		}
	} else if len(k.spellings) < maxSpellings {
		k.spellings[strings.Clone(text)] = class
	}
	return class
}

func (l *layout) judgedClass(flags uint32, estimate float64) schema.Class {
	switch {
	case flags&l.likelyStar != 0:
		return schema.ClassStar
	case flags&l.likelyQuasar != 0:
		return schema.ClassQuasar
	case finite(estimate):
		return schema.ClassGalaxy
	}
	return schema.ClassUnknown
}

func (k *classes) group(row *outcome) *group {
	class := row.class
	if class == schema.ClassUnknown {
		return nil
	}
	if k.groups[class] == nil {
		k.groups[class] = newGroup(partExactRows, binPITBins)
	}
	return k.groups[class]
}

func (k *classes) scores(has map[string]bool) (all []ClassScores) {
	for _, class := range classOrder {
		if class == schema.ClassUnknown || k.rows[class] == 0 {
			continue
		}
		var truly, judged float64
		for _, other := range classOrder {
			truly += k.pairs[class][other].weight
			judged += k.pairs[other][class].weight
		}
		right := k.pairs[class][class].weight
		s := ClassScores{Name: class.String(), Rows: k.rows[class], Completeness: Number(right / truly), Purity: Number(right / judged)}
		if g := k.groups[class]; g != nil {
			s.RowsScored, s.Estimators = g.rows(), g.scores(has)
		}
		all = append(all, s)
	}
	return all
}

// confusion always has the three classes, so that a script can index it.
func (k *classes) confusion(weighted bool) *Confusion {
	var order []int
	for _, class := range classOrder {
		if class != schema.ClassUnknown || k.pairs.has(int(class)) {
			order = append(order, int(class))
		}
	}
	if !slices.ContainsFunc(order, k.pairs.has) {
		return nil
	}
	return k.pairs.confusion(order, func(i int) string {
		if class := schema.Class(i); class != schema.ClassUnknown {
			return class.String()
		}
		return noAnswer
	}, weighted)
}
