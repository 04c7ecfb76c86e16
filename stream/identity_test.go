package stream

import (
	"flag"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"
)

func TestRangesAgreeWithAListOfSpans(t *testing.T) {
	must(0, flag.Set("rapid.seed", "1"))
	const messages, rows = 4, 8
	place := rapid.Custom(func(t *rapid.T) position {
		return position{rapid.Int64Range(0, messages).Draw(t, "message"), rapid.Int64Range(0, rows).Draw(t, "row")}
	})
	number := func(p position) int64 { return 100*p.message + p.row }
	rapid.Check(t, func(t *rapid.T) {
		var set ranges
		var added []span
		for range rapid.IntRange(0, 8).Draw(t, "spans") {
			if s := (span{place.Draw(t, "start"), place.Draw(t, "end")}); number(s.start) < number(s.end) {
				set, added = set.add(s), append(added, s)
			}
		}
		for i := 1; i < len(set); i++ {
			if number(set[i-1].end) >= number(set[i].start) {
				t.Fatalf("spans touch in %v", set)
			}
		}
		start := place.Draw(t, "run")
		query := run{start.message, start.row, rapid.Int64Range(1, rows).Draw(t, "count")}
		var got, want []int64
		for _, gap := range set.missing(query) {
			got = append(got, sequence(gap.first, gap.first+gap.count)...)
		}
		for _, row := range sequence(query.first, query.first+query.count) {
			n := number(position{query.message, row})
			if !slices.ContainsFunc(added, func(s span) bool { return number(s.start) <= n && n < number(s.end) }) {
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
	o := origin{group: "g", source: "s", runs: []run{{7, 90, 10}, {9, 0, 5}}, span: &span{position{7, 90}, position{10, 0}}}
	got := map[string]string{}
	var headers []kgo.RecordHeader
	for _, h := range o.headers() {
		got[h.Key], headers = string(h.Value), append(headers, kgo.RecordHeader(h))
	}
	want := map[string]string{
		"photoz.version": "1", "photoz.group": "g", "photoz.source": "s",
		"photoz.rows": "[[7,90,10],[9,0,5]]", "photoz.span": "[7,90,10,0]",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if parsed, _, err := parseOrigin(headers, 15); err != nil || !reflect.DeepEqual(parsed, o) {
		t.Errorf("parsed %+v, %v", parsed, err)
	}
	if _, _, err := parseOrigin(headers, 14); err == nil {
		t.Error("headers for 15 rows were accepted on 14")
	}
}

// Whatever a message holds, it gives rows that its headers account for, or a dead letter.
func FuzzMessage(f *testing.F) {
	f.Add(idMessage(0, 3), "", "")
	f.Add(idMessage(0, 3), "[[0,5,1],[2,0,2]]", "[0,5,3,0]")
	f.Add(idMessage(0, 3), "[[0,9223372036854775807,3]]", "null")
	f.Add(encode([]arrow.RecordBatch{idBatch("id", 0, 50, nil), idBatch("id", 0, 1, nil)}, ipc.WithZstd()), "", "")
	f.Fuzz(func(t *testing.T, value []byte, runs, covered string) {
		message := &kgo.Record{Offset: 1, Value: value}
		if runs != "" {
			message.Headers = []kgo.RecordHeader{
				{Key: headerVersion, Value: []byte("1")}, {Key: headerSource, Value: []byte("s")},
				{Key: headerRows, Value: []byte(runs)}, {Key: headerSpan, Value: []byte(covered)},
			}
		}
		chunks := func(yield func(chunk, error) bool) {
			yield(chunk{messages: []*kgo.Record{{Value: idMessage(0, 1)}, message, {Offset: 2, Value: idMessage(1, 2)}}, next: 3}, nil)
		}
		gather := gatherer{limit: 1 << 20, maxRuns: maxRuns, mem: memory.DefaultAllocator}
		enrich := enricher{transform: double, limit: 4000, mem: memory.DefaultAllocator}
		var rows, next int64
		for b, err := range gather.blocks(chunks) {
			r := must(enrich.work(must(b, err)))
			next = r.next
			for _, l := range r.letters {
				if l.bad != nil && l.bad.Record != message {
					t.Fatalf("a neighbour was rejected: %v", l.bad.reason)
				}
				if l.bad == nil {
					must(parseRuns(l.from.headers()[2].Value, l.rows))
				}
				rows += l.rows
			}
		}
		if rows < 2 || next != 3 {
			t.Fatalf("%d rows, up to offset %d", rows, next)
		}
	})
}
