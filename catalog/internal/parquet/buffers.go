package parquet

import (
	"bufio"
	"io"
	"sync"

	"github.com/photoz/photoz/catalog/internal/columnar"
)

// buffers are what a finished writer leaves to the next. To grow them anew would take a fifth of the time
// of a job with many small outputs.
type buffers struct {
	sink  *sink
	pages [][]page // by column, empty
}

var spareBuffers = sync.Pool{New: func() any {
	return &buffers{sink: &sink{out: bufio.NewWriterSize(nil, columnar.WriteBuffer), header: newCompact()}}
}}

func (w *writer) takeBuffers(out io.Writer) {
	spare := spareBuffers.Get().(*buffers)
	w.out, spare.sink.offset = spare.sink, 0
	w.out.out.Reset(out)
	for i, pages := range spare.pages[:min(len(spare.pages), len(w.chunks))] {
		if c := w.chunks[i]; c != nil {
			c.pages = pages
		}
	}
}

// leaveBuffers is for a writer that has flushed everything without an error.
func (w *writer) leaveBuffers() {
	spare := &buffers{sink: w.out, pages: make([][]page, len(w.chunks))}
	for i, c := range w.chunks {
		if c != nil {
			spare.pages[i] = c.pages[:0]
		}
	}
	w.out.out.Reset(nil)
	w.out, w.chunks = nil, nil
	spareBuffers.Put(spare)
}
