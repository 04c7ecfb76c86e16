package main

import (
	"encoding/json"
	"iter"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/catalog"
)

// describeReading returns, as JSON, the options for text that the files were
// opened with, or "" if the files give the same rows without them.
func describeReading(paths []string, source *catalog.Source, o catalog.Options) (string, error) {
	if len(o.Names) == 0 && o.Delimiter == "" && o.Decimal == "" || readsAlike(paths, source, catalog.Options{HDU: o.HDU}) {
		return "", nil
	}
	text, err := json.Marshal(struct {
		Decimal   catalog.DecimalMark `json:"decimal,omitempty"`
		Delimiter catalog.Delimiter   `json:"delimiter,omitempty"`
		Names     []string            `json:"names,omitempty"`
	}{o.Decimal, o.Delimiter, o.Names})
	return string(text), err
}

// readsAlike reports whether other options give the same rows as a source has.
func readsAlike(paths []string, source *catalog.Source, other catalog.Options) bool {
	if slices.ContainsFunc(paths, readsOnce) {
		return false
	}
	again, err := catalog.Open(paths, other)
	if err != nil {
		return false
	}
	defer again.Close()
	return slices.EqualFunc(source.Files(), again.Files(), func(a, b *catalog.Source) bool {
		return a.Schema().Equal(b.Schema()) && sameBatches(a.Batches(nil), b.Batches(nil))
	})
}

// readsOnce reports whether a path is standard input or a pipe.
func readsOnce(path string) bool {
	info, err := os.Stat(path)
	return path == catalog.Standard || err != nil || !info.IsDir() && !info.Mode().IsRegular()
}

func sameBatches(a, b iter.Seq2[arrow.RecordBatch, error]) bool {
	next, stop := iter.Pull2(b)
	defer stop()
	for ours, err := range a {
		if err != nil {
			return false
		}
		theirs, err, more := next()
		same := more && err == nil
		if same {
			same = array.RecordApproxEqual(ours, theirs, array.WithAbsTolerance(0), array.WithNaNsEqual(true))
			theirs.Release()
		}
		if ours.Release(); !same {
			return false
		}
	}
	extra, err, more := next()
	if more && err == nil {
		extra.Release()
	}
	return !more
}
