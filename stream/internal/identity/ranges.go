package identity

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"
)

// Position is a row's place in its source. Places are ordered by message, then by row.
type Position struct{ Message, Row int64 }

// Before reports whether p comes before q.
func (p Position) Before(q Position) bool {
	return p.Message < q.Message || p.Message == q.Message && p.Row < q.Row
}

// Span is the positions from start up to, but not including, end.
type Span struct{ Start, End Position }

func (s Span) appendJSON(text []byte) []byte {
	return appendList(text, s.Start.Message, s.Start.Row, s.End.Message, s.End.Row)
}

// MarshalJSON writes [message, row, message, row].
func (s Span) MarshalJSON() ([]byte, error) { return s.appendJSON(nil), nil }

// UnmarshalJSON refuses a span that is empty or has a negative number.
func (s *Span) UnmarshalJSON(text []byte) error {
	var n [4]int64
	if err := json.Unmarshal(text, &n); err != nil {
		return err
	}
	*s = Span{Position{n[0], n[1]}, Position{n[2], n[3]}}
	if slices.Min(n[:]) < 0 || !s.Start.Before(s.End) {
		return fmt.Errorf("%v is not a range of rows", n)
	}
	return nil
}

// Ranges is a set of positions, as sorted spans that do not touch.
type Ranges []Span

// Add returns the set with s in it. It may change the receiver.
func (set Ranges) Add(s Span) Ranges {
	i := sort.Search(len(set), func(i int) bool { return !set[i].End.Before(s.Start) })
	j := sort.Search(len(set), func(j int) bool { return s.End.Before(set[j].Start) })
	if i < j && set[i].Start.Before(s.Start) {
		s.Start = set[i].Start
	}
	if i < j && s.End.Before(set[j-1].End) {
		s.End = set[j-1].End
	}
	return slices.Replace(set, i, j, s)
}

// Missing returns the parts of a run that are not in the set.
func (set Ranges) Missing(r Run) []Run {
	var gaps []Run
	rest := r.Span()
	i := sort.Search(len(set), func(i int) bool { return rest.Start.Before(set[i].End) })
	for ; i < len(set) && set[i].Start.Before(rest.End); i++ {
		if rest.Start.Before(set[i].Start) {
			gaps = append(gaps, Run{r.Message, rest.Start.Row, set[i].Start.Row - rest.Start.Row})
		}
		rest.Start = set[i].End
	}
	if rest.Start.Before(rest.End) {
		gaps = append(gaps, Run{r.Message, rest.Start.Row, rest.End.Row - rest.Start.Row})
	}
	return gaps
}
