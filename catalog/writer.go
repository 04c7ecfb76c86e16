package catalog

import (
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog/internal/columnar"
)

// Writer encodes batches in one format. End it with Close or Discard. It is not safe for concurrent use.
// For a file that appears whole or not at all, use [Create].
type Writer struct {
	encoder columnar.Writer
}

// NewWriter starts a catalogue on out, which it never closes.
func NewWriter(out io.Writer, format Format, schema *arrow.Schema) (*Writer, error) {
	c := codecOf(string(format))
	if c == nil {
		return nil, errorOf(ErrFormat, "%q is not a format: use %s", format, formatList(""))
	}
	return newWriter(out, c, schema, "")
}

func newWriter(out io.Writer, c *codec, schema *arrow.Schema, scratchDir string) (*Writer, error) {
	encoder, err := c.create(out, schema, scratchDir)
	if err != nil {
		return nil, err
	}
	return &Writer{encoder}, nil
}

// Write adds the rows of batch, which it only borrows. Its columns must have the names and types of the writer's schema.
func (w *Writer) Write(batch arrow.RecordBatch) error { return w.encoder.Write(batch) }

// Close completes the catalogue.
func (w *Writer) Close() error { return w.encoder.Close() }

// Discard frees what an unfinished writer holds. After Close it does nothing, so it can be deferred.
func (w *Writer) Discard() { discard(w.encoder) }

func discard(encoder columnar.Writer) {
	if holder, ok := encoder.(interface{ Discard() }); ok {
		holder.Discard()
	}
}

// formatList names the formats in a message.
func formatList(prefix string) string {
	names := make([]string, len(codecs))
	for i, c := range codecs {
		names[i] = prefix + string(c.format)
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}
