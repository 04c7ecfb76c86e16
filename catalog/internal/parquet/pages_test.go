package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/photoz/photoz/internal/arrowtest"
	"github.com/photoz/photoz/internal/ipcguard"
)

func encodedAs(t testing.TB, encoding parquet.Encoding, version parquet.DataPageVersion, codec compress.Compression, batches ...arrow.RecordBatch) []byte {
	var out bytes.Buffer
	options := []parquet.WriterProperty{parquet.WithDataPageVersion(version), parquet.WithCompression(codec), parquet.WithStats(false)}
	if encoding != parquet.Encodings.RLEDict {
		options = append(options, parquet.WithDictionaryDefault(false), parquet.WithEncoding(encoding))
	}
	whole := array.NewTableFromRecords(batches[0].Schema(), batches)
	if err := pqarrow.WriteTable(whole, &out, whole.NumRows(), parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestCraftedDeltaHeaders(t *testing.T) {
	var numbers, words []string
	for i := range 300 {
		numbers, words = append(numbers, fmt.Sprint(i*i)), append(words, fmt.Sprintf(`"name %d"`, i*i))
	}
	// A header is the values in a block, its miniblocks, and the count, here 300.
	count := binary.AppendUvarint(nil, 300)
	crafted := append(binary.AppendUvarint(nil, 1<<31), 1, 2, 0, 0, 0)
	for _, c := range []struct {
		encoding parquet.Encoding
		of       arrow.DataType
		values   []string
		headers  int
	}{
		{parquet.Encodings.DeltaBinaryPacked, arrow.PrimitiveTypes.Int64, numbers, 1},
		{parquet.Encodings.DeltaLengthByteArray, arrow.BinaryTypes.String, words, 1},
		{parquet.Encodings.DeltaByteArray, arrow.BinaryTypes.String, words, 2},
	} {
		for _, version := range []parquet.DataPageVersion{parquet.DataPageV1, parquet.DataPageV2} {
			batch := arrowtest.Column(t, c.of, "[null,"+strings.Join(c.values, ",")+"]")
			parquetFormat.Check(t, encodedAs(t, c.encoding, version, compress.Codecs.Zstd, batch), arrowtest.Rows(t, batch))
			data, found := encodedAs(t, c.encoding, version, compress.Codecs.Uncompressed, batch), 0
			for at := range data {
				if data[at] != 0x80 || at+3 > len(data) || !bytes.HasPrefix(data[at+3:], count) {
					continue
				}
				found++
				bad := bytes.Clone(data)
				copy(bad[at:], crafted)
				var err error
				if size := allocated(func() { _, err = parquetFormat.Read(bad, nil) }); !errors.Is(err, ipcguard.ErrTooLarge) || size > 16<<20 {
					t.Errorf("%s: %d bytes were allocated: %v", c.encoding, size, err)
				}
			}
			if found != c.headers {
				t.Errorf("%s: %d headers were found", c.encoding, found)
			}
		}
	}
}

func TestARepeatedLongString(t *testing.T) {
	const rows = 4200
	text := strings.Repeat("0123456789", 4096)
	few := arrowtest.Column(t, arrow.BinaryTypes.String, "["+strings.Repeat(`"`+text+`",`, 99)+`"`+text+`"]`)
	for _, encoding := range []parquet.Encoding{parquet.Encodings.RLEDict, parquet.Encodings.DeltaByteArray} {
		data := encodedAs(t, encoding, parquet.DataPageV1, compress.Codecs.Snappy, slices.Repeat([]arrow.RecordBatch{few}, rows/100)...)
		mem, read := memory.NewCheckedAllocator(memory.DefaultAllocator), 0
		r, err := Open(bytes.NewReader(data), mem)
		if err != nil {
			t.Fatal(err)
		}
		for batch, err := range r.Batches(nil) {
			if err != nil {
				t.Fatal(encoding, err)
			}
			column := batch.Column(0).(*array.String)
			if read += column.Len(); column.Value(column.Len()-1) != text || mem.CurrentAlloc() > 64<<20 {
				t.Fatalf("%s: a wrong value, or %d bytes in memory", encoding, mem.CurrentAlloc())
			}
			batch.Release()
		}
		if read != rows {
			t.Errorf("%s: %d rows", encoding, read)
		}
	}
}

// Memory that is allocated follows the work done, and unlike time it is steady.
func TestWorkIsLinearInColumns(t *testing.T) {
	cost := func(width int) uint64 {
		one := arrowtest.Column(t, arrow.PrimitiveTypes.Float64, "[1, 2]").Column(0)
		fields := make([]arrow.Field, width)
		for i := range fields {
			fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: one.DataType()}
		}
		batch := array.NewRecordBatch(arrow.NewSchema(fields, nil), slices.Repeat([]arrow.Array{one}, width), 2)
		return allocated(func() {
			if _, err := parquetFormat.Read(parquetFormat.Write(t, batch), nil); err != nil {
				t.Fatal(err)
			}
		})
	}
	if few, many := cost(1000), cost(8000); many > 10*few {
		t.Errorf("8 times the columns cost %d times as much", many/few)
	}
}

func TestSnappyIsBoundedWithoutReplacingTheCodec(t *testing.T) {
	codec, err := compress.GetCodec(compress.Codecs.Snappy)
	if from := reflect.TypeOf(codec).PkgPath(); err != nil || !strings.Contains(from, "arrow-go") {
		t.Errorf("the codec comes from %s: %v", from, err)
	}
	data := encodedAs(t, parquet.Encodings.Plain, parquet.DataPageV1, compress.Codecs.Snappy, arrowtest.Column(t, arrow.PrimitiveTypes.Int64, "[1, 2, 3]"))
	h, err := parseHeader(data[len(Magic):])
	if err != nil {
		t.Fatal(err)
	}
	binary.PutUvarint(data[len(Magic)+int(h.length):], 1<<31)
	if size := allocated(func() { _, err = parquetFormat.Read(data, nil) }); err == nil || size > 16<<20 {
		t.Errorf("%d bytes were allocated: %v", size, err)
	}
}

func FuzzPage(f *testing.F) {
	batch := arrowtest.Column(f, arrow.BinaryTypes.String, `["ab", "abc", null, "b"]`)
	f.Add(encodedAs(f, parquet.Encodings.DeltaByteArray, parquet.DataPageV2, compress.Codecs.Uncompressed, batch)[len(Magic):])
	f.Fuzz(func(t *testing.T, data []byte) {
		h, err := parseHeader(data)
		if err != nil {
			return
		}
		values := data[min(int64(len(data)), h.length+h.plainLevels()):]
		if need, err := deltaDemand(values, parquet.Encodings.DeltaByteArray, false); err == nil && min(need.value, need.decoder) < 0 {
			t.Errorf("the demand is %+v", need)
		}
	})
}
