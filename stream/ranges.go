package stream

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"
)

// position is a row's place in its source. Places are ordered by message, then by row.
type position struct{ message, row int64 }

func (p position) before(q position) bool {
	return p.message < q.message || p.message == q.message && p.row < q.row
}

// span is the positions from start up to, but not including, end.
type span struct{ start, end position }

func (s span) appendJSON(text []byte) []byte {
	return appendList(text, s.start.message, s.start.row, s.end.message, s.end.row)
}

func (s span) MarshalJSON() ([]byte, error) { return s.appendJSON(nil), nil }

func (s *span) UnmarshalJSON(text []byte) error {
	var n [4]int64
	if err := json.Unmarshal(text, &n); err != nil {
		return err
	}
	*s = span{position{n[0], n[1]}, position{n[2], n[3]}}
	if slices.Min(n[:]) < 0 || !s.start.before(s.end) {
		return fmt.Errorf("%v is not a range of rows", n)
	}
	return nil
}

// ranges is a set of positions, as sorted spans that do not touch.
type ranges []span

// add returns the set with s in it. It may change the receiver.
func (set ranges) add(s span) ranges {
	i := sort.Search(len(set), func(i int) bool { return !set[i].end.before(s.start) })
	j := sort.Search(len(set), func(j int) bool { return s.end.before(set[j].start) })
	if i < j && set[i].start.before(s.start) {
		s.start = set[i].start
	}
	if i < j && s.end.before(set[j-1].end) {
		s.end = set[j-1].end
	}
	return slices.Replace(set, i, j, s)
}

// missing returns the parts of a run that are not in the set.
func (set ranges) missing(r run) []run {
	var gaps []run
	rest := r.span()
	i := sort.Search(len(set), func(i int) bool { return rest.start.before(set[i].end) })
	for ; i < len(set) && set[i].start.before(rest.end); i++ {
		if rest.start.before(set[i].start) {
			gaps = append(gaps, run{r.message, rest.start.row, set[i].start.row - rest.start.row})
		}
		rest.start = set[i].end
	}
	if rest.start.before(rest.end) {
		gaps = append(gaps, run{r.message, rest.start.row, rest.end.row - rest.start.row})
	}
	return gaps
}
