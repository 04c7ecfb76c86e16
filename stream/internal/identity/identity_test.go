package identity

import (
	"flag"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/photoz/photoz/stream/internal/kafka"
)

func TestRangesAgreeWithAListOfSpans(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	const messages, rows = 4, 8
	place := rapid.Custom(func(t *rapid.T) Position {
		return Position{rapid.Int64Range(0, messages).Draw(t, "message"), rapid.Int64Range(0, rows).Draw(t, "row")}
	})
	number := func(p Position) int64 { return 100*p.Message + p.Row }
	rapid.Check(t, func(t *rapid.T) {
		var set Ranges
		var added []Span
		for range rapid.IntRange(0, 8).Draw(t, "spans") {
			if s := (Span{place.Draw(t, "start"), place.Draw(t, "end")}); number(s.Start) < number(s.End) {
				set, added = set.Add(s), append(added, s)
			}
		}
		for i := 1; i < len(set); i++ {
			if number(set[i-1].End) >= number(set[i].Start) {
				t.Fatalf("spans touch in %v", set)
			}
		}
		start := place.Draw(t, "run")
		query := Run{start.Message, start.Row, rapid.Int64Range(1, rows).Draw(t, "count")}
		var got, want []int64
		for _, gap := range set.Missing(query) {
			got = append(got, sequence(gap.First, gap.First+gap.Count)...)
		}
		for _, row := range sequence(query.First, query.First+query.Count) {
			n := number(Position{query.Message, row})
			if !slices.ContainsFunc(added, func(s Span) bool { return number(s.Start) <= n && n < number(s.End) }) {
				want = append(want, row)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%v lacks rows %v of %v, not %v", set, want, query, got)
		}
	})
}

// The format is public, so this spells it out.
func TestHeaderFormat(t *testing.T) {
	o := Origin{Group: "g", Source: "s", Runs: []Run{{7, 90, 10}, {9, 0, 5}}, Span: &Span{Position{7, 90}, Position{10, 0}}}
	got := map[string]string{}
	var headers []kafka.Header
	for _, h := range o.Headers() {
		got[h.Key], headers = string(h.Value), append(headers, h)
	}
	want := map[string]string{
		"photoz.version": "1", "photoz.group": "g", "photoz.source": "s",
		"photoz.rows": "[[7,90,10],[9,0,5]]", "photoz.span": "[7,90,10,0]",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if parsed, _, err := Parse(headers, 15); err != nil || !reflect.DeepEqual(parsed, o) {
		t.Errorf("parsed %+v, %v", parsed, err)
	}
	if _, _, err := Parse(headers, 14); err == nil {
		t.Error("headers for 15 rows were accepted on 14")
	}
}

func sequence(from, to int64) (numbers []int64) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func TestSpansOfSlicesMeet(t *testing.T) {
	whole := Origin{Runs: []Run{{4, 0, 1}, {6, 0, 3}, {7, 0, 1}}, Span: &Span{Position{2, 0}, Position{8, 0}}}
	var joined Origin
	for i, want := range []Origin{
		{Runs: []Run{{4, 0, 1}}, Span: &Span{Position{2, 0}, Position{6, 0}}},
		{Runs: []Run{{6, 0, 2}}, Span: &Span{Position{6, 0}, Position{6, 2}}},
		{Runs: []Run{{6, 2, 1}, {7, 0, 1}}, Span: &Span{Position{6, 2}, Position{8, 0}}},
	} {
		got := whole.Slice([]int64{0, 1, 3}[i], []int64{1, 2, 2}[i])
		if !reflect.DeepEqual(got, want) || i > 0 && !got.Continues(joined) {
			t.Errorf("slice %d is %v in %v", i, got.Runs, got.Span)
		}
		joined.Append(got)
	}
	if *joined.Span != *whole.Span || whole.Continues(whole) {
		t.Errorf("the slices cover %v", joined.Span)
	}
}
