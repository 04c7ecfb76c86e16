package dataset

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/zstd"

	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/stream/internal/wire"
)

// maxSchemaBytes bounds what a damaged state can make us allocate.
const maxSchemaBytes = 1 << 28

// SchemaKey digests what the files of a data set must share, since readers
// apply the first file's schema and metadata to all. Stored states hold such keys.
func SchemaKey(group, model string, s *arrow.Schema) string {
	shared := []string{group, model}
	for _, field := range s.Fields() {
		shared = append(shared, field.Name, field.Type.String(), fmt.Sprint(field.Nullable), listMetadata(field.Metadata, everyPair))
	}
	return digest(fmt.Sprintf("%q", append(shared, listMetadata(s.Metadata(), ourPair))))
}

// seenKey names the rows among which a row can be a replay. Other settings
// give other answers, so a row that was made with them is new.
func seenKey(group string, s *arrow.Schema) string {
	if settings, found := s.Metadata().GetValue(schema.MetaSettings); found && ourPair(schema.MetaSettings, settings) {
		return group + "#" + digest(settings)
	}
	return group
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:16])
}

func everyPair(_, _ string) bool { return true }

// ourPair picks the schema metadata that says what the rows mean. Default
// settings count as none, which is what release 0.1.0 wrote. Nor did it write
// the end of the grid, which follows from the model.
func ourPair(key, value string) bool {
	return strings.HasPrefix(key, schema.MetaPrefix) && key != schema.MetaZMax && (key != schema.MetaSettings || value != "{}")
}

// fixedPair picks the metadata in which the batches of a data set cannot differ. For the flags, see flagsFit.
func fixedPair(key, value string) bool { return ourPair(key, value) && key != schema.MetaFlags }

func listMetadata(metadata arrow.Metadata, pick func(key, value string) bool) string {
	var pairs []string
	for i, key := range metadata.Keys() {
		if value := metadata.Values()[i]; pick(key, value) {
			pairs = append(pairs, fmt.Sprintf("%q=%q", key, value))
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ",")
}

// modelOf returns the model that enriched a batch with rows, if it names one.
func modelOf(batch arrow.RecordBatch) string {
	if columns := batch.Schema().FieldIndices(schema.ColumnModel); len(columns) > 0 {
		return strings.Clone(batch.Column(columns[0]).ValueStr(0))
	}
	return ""
}

// storedSchema is a schema in the state: an Arrow IPC stream without rows, in zstd and then base64.
type storedSchema struct {
	*arrow.Schema
	packed []byte
}

func storeSchema(s *arrow.Schema) (*storedSchema, error) {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, s)
	defer builder.Release()
	empty := builder.NewRecordBatch()
	defer empty.Release()
	pieces, err := wire.Encode(empty, maxSchemaBytes)
	if err != nil {
		return nil, err
	}
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return &storedSchema{s, packer.EncodeAll(pieces[0].Value, nil)}, nil
}

func (s *storedSchema) MarshalJSON() ([]byte, error) { return json.Marshal(s.packed) }

func (s *storedSchema) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, &s.packed); err != nil {
		return err
	}
	unpacker, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxSchemaBytes))
	if err != nil {
		return err
	}
	defer unpacker.Close()
	value, err := unpacker.DecodeAll(s.packed, nil)
	if err != nil {
		return err
	}
	batches, err := wire.Decode(value, maxSchemaBytes, nil)
	for _, batch := range batches {
		s.Schema = batch.Schema()
		batch.Release()
	}
	return err
}
