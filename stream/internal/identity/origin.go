// Package identity says which row is which, whatever messages it travels in.
// A row is known by its source, a message of that source, and its index in the
// message. A file is a source with the one message 0.
package identity

// Origin says where the rows of a message came from.
type Origin struct {
	Group  string // of the Serve that enriched the rows
	Source string
	Runs   []Run
	// Span, if set, covers the runs and the places between them that have no
	// rows. It lets an export remember a whole partition as one range.
	Span *Span
}

// Run is a stretch of consecutive rows of one message of a source.
type Run struct{ Message, First, Count int64 }

// Span returns the places of the run's rows.
func (r Run) Span() Span {
	return Span{Position{r.Message, r.First}, Position{r.Message, r.First + r.Count}}
}

// Slice returns the origin of n rows, from row start on. The spans of
// consecutive slices meet, so together they cover what the whole does.
func (o Origin) Slice(start, n int64) Origin {
	slice := Origin{Group: o.Group, Source: o.Source}
	var following *Run
	skip, left := start, n
	for _, r := range o.Runs {
		if count := min(r.Count-skip, left); count > 0 {
			slice.Runs = append(slice.Runs, Run{r.Message, r.First + skip, count})
			skip, left = skip+count, left-count
		}
		if skip < r.Count {
			following = &Run{r.Message, r.First + skip, r.Count - skip}
			break
		}
		skip -= r.Count
	}
	if o.Span != nil {
		span := *o.Span
		if start > 0 {
			span.Start = slice.Runs[0].Span().Start
		}
		if following != nil {
			span.End = following.Span().Start
		}
		slice.Span = &span
	}
	return slice
}

// Continues reports whether these rows can follow those of earlier in one message.
func (o Origin) Continues(earlier Origin) bool {
	if o.Group != earlier.Group || o.Source != earlier.Source || (o.Span == nil) != (earlier.Span == nil) {
		return false
	}
	return o.Span == nil || o.Span.Start == earlier.Span.End
}

// Append adds the rows of an origin that continues this one, or of any to a zero Origin.
func (o *Origin) Append(later Origin) {
	o.Group, o.Source, o.Runs = later.Group, later.Source, append(o.Runs, later.Runs...)
	if o.Span == nil {
		o.Span = later.Span
	} else {
		o.Span = &Span{o.Span.Start, later.Span.End}
	}
}

// spanHoldsRuns reports whether the runs lie within the span, in order, as Slice needs.
func (o Origin) spanHoldsRuns() bool {
	reached := o.Span.Start
	for _, r := range o.Runs {
		if r.Span().Start.Before(reached) {
			return false
		}
		reached = r.Span().End
	}
	return !o.Span.End.Before(reached)
}
