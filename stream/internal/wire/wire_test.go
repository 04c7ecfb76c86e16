package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/arrowtest"
	"github.com/photoz/photoz/internal/ipcguard"
)

const limit = 1 << 20

func messages(t testing.TB) map[string][]byte {
	mixed := []arrow.RecordBatch{arrowtest.Mixed(t), arrowtest.Mixed(t)}
	return map[string][]byte{
		"plain": arrowtest.Stream(t, mixed),
		"lz4":   arrowtest.Stream(t, mixed, ipc.WithLZ4()),
		"zstd":  arrowtest.Stream(t, mixed, ipc.WithZstd()),
	}
}

// use decodes a value and then touches every byte of it, as the service would.
func use(t *testing.T, value []byte) error {
	batches, err := Decode(value, limit, nil)
	for _, batch := range batches {
		pieces, err := Encode(batch, 4*limit)
		if err != nil {
			continue // such as a union that the library cannot slice
		}
		if _, err := Decode(pieces[0].Value, 16*limit, nil); err != nil {
			t.Errorf("a batch that was accepted is refused once sent on: %v", err)
		}
	}
	return err
}

func TestDecodeKeepsValues(t *testing.T) {
	want := arrowtest.Rows(t, arrowtest.Mixed(t), arrowtest.Mixed(t))
	for name, value := range messages(t) {
		batches, err := Decode(value, limit, arrowtest.Allocator(t))
		if err != nil {
			t.Fatal(name, err)
		}
		if got := arrowtest.Rows(t, batches...); got != want {
			t.Errorf("%s: got\n%swant\n%s", name, got, want)
		}
		arrowtest.Release(batches)
	}
}

func TestSameSchemaBytesGiveOnePointer(t *testing.T) {
	mem := arrowtest.Allocator(t)
	var first *arrow.Schema
	for i := range 5 {
		sent := arrowtest.Column(t, arrow.PrimitiveTypes.Int32, fmt.Sprintf("[%d, null]", i))
		value := arrowtest.Stream(t, []arrow.RecordBatch{sent})
		if _, err := Decode(value[:len(value)-1], limit, mem); err == nil {
			t.Fatal("a message cut short was accepted")
		}
		for range 2 {
			batches, err := Decode(value, limit, mem)
			if err != nil {
				t.Fatal(err)
			}
			if first == nil {
				first = batches[0].Schema()
			}
			if batches[0].Schema() != first || arrowtest.Rows(t, batches...) != arrowtest.Rows(t, sent) {
				t.Errorf("message %d has another schema pointer or other values", i)
			}
			arrowtest.Release(batches)
		}
	}
}

func TestMessageDoesNotInheritADictionary(t *testing.T) {
	labels := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	batch := arrowtest.Column(t, labels, `["a"]`)
	whole := arrowtest.Stream(t, []arrow.RecordBatch{batch})
	twice := arrowtest.Stream(t, []arrow.RecordBatch{batch, batch})
	schema := arrowtest.Stream(t, nil, ipc.WithSchema(batch.Schema()))
	if err := use(t, whole); err != nil {
		t.Fatal(err)
	}
	if use(t, append(schema[:len(schema)-8], twice[len(whole)-8:]...)) == nil {
		t.Error("a batch without its dictionary was accepted")
	}
}

func TestEmptyStreamGivesOneEmptyBatch(t *testing.T) {
	batches, err := Decode(arrowtest.Stream(t, nil, ipc.WithSchema(arrowtest.Mixed(t).Schema())), limit, arrowtest.Allocator(t))
	if err != nil || len(batches) != 1 || batches[0].NumRows() != 0 || batches[0].NumCols() != 7 {
		t.Fatalf("got %v, %v", batches, err)
	}
	defer batches[0].Release()
	pieces, err := Encode(batches[0], limit)
	if err != nil || len(pieces) != 1 || pieces[0].Rows != 0 || use(t, pieces[0].Value) != nil {
		t.Fatalf("got %v, %v", pieces, err)
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	value, mem := messages(t)["plain"], arrowtest.Allocator(t)
	for n := range value {
		if _, err := Decode(value[:n], limit, mem); err == nil || n >= 8 && !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("the first %d of %d bytes: %v", n, len(value), err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	one := messages(t)["plain"]
	text := arrowtest.Stream(t, []arrow.RecordBatch{arrowtest.Column(t, arrow.BinaryTypes.String, `["abc", "def", "g"]`)})
	for want, value := range map[string][]byte{
		"does not start as":   []byte(`{"mag_u": 18.2}`),
		"send a stream":       []byte("ARROW1\x00\x00"),
		"more bytes follow":   append(bytes.Clone(one), one...),
		"damaged: column 0 (": bytes.Replace(text, []byte{3, 0, 0, 0, 6, 0, 0, 0}, []byte{6, 0, 0, 0, 3, 0, 0, 0}, 1),
	} {
		if err := use(t, value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSmallMessagesThatUnpackTooFar(t *testing.T) {
	zeros := arrowtest.Column(t, arrow.PrimitiveTypes.Int64, "["+strings.Repeat("0,", limit/8)+"0]")
	labels := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	long := `"` + strings.Repeat("a", 2000) + `"`
	nulls := array.NewNull(1 << 30)
	overstated := arrowtest.Stream(t, []arrow.RecordBatch{zeros.NewSlice(0, 1000)}, ipc.WithZstd())
	at := bytes.Index(overstated, []byte{0x28, 0xB5, 0x2F, 0xFD}) // the size comes before zstd's magic number
	binary.LittleEndian.PutUint64(overstated[at-8:], 1<<45)
	for name, value := range map[string][]byte{
		"zstd":          arrowtest.Stream(t, []arrow.RecordBatch{zeros}, ipc.WithZstd()),
		"lz4":           arrowtest.Stream(t, []arrow.RecordBatch{zeros}, ipc.WithLZ4()),
		"declared size": overstated,
		"dictionary":    arrowtest.Stream(t, []arrow.RecordBatch{arrowtest.Column(t, labels, "["+strings.Repeat(long+",", 1000)+long+"]")}),
		"nulls": arrowtest.Stream(t, []arrow.RecordBatch{array.NewRecordBatch(
			arrowtest.Column(t, arrow.Null, "[]").Schema(), []arrow.Array{nulls}, 1<<30)}),
		"no columns": arrowtest.Stream(t, []arrow.RecordBatch{array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, 1<<30)}),
	} {
		if _, err := Decode(value, limit, arrowtest.Allocator(t)); !errors.Is(err, ipcguard.ErrTooLarge) || len(value) > limit/50 {
			t.Errorf("%s, %d bytes: got %v", name, len(value), err)
		}
	}
}

func TestOnlyTheDecodedSizeCountsAgainstTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Each column has rows of 32 bytes in the plain layout, which hardly compress.
	column := func(of arrow.DataType, rows int) arrow.RecordBatch {
		b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: "x", Type: of}}, nil))
		for range rows {
			value := make([]byte, 32)
			for i := range value {
				value[i] = byte(random.IntN(128))
			}
			switch b := b.Field(0).(type) {
			case *array.FixedSizeBinaryBuilder:
				b.Append(value)
			default:
				_ = b.AppendValueFromString(string(value[4:])) // an offset takes the other four
			}
		}
		return b.NewRecordBatch()
	}
	for _, of := range []arrow.DataType{
		&arrow.FixedSizeBinaryType{ByteWidth: 32}, arrow.BinaryTypes.String, arrow.BinaryTypes.StringView,
		&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String},
	} {
		for rows, want := range map[int]error{limit / 32: nil, limit/32 + 1: ipcguard.ErrTooLarge} {
			batch := column(of, rows)
			for codec, options := range map[string][]ipc.Option{"none": nil, "lz4": {ipc.WithLZ4()}, "zstd": {ipc.WithZstd()}} {
				batches, err := Decode(arrowtest.Stream(t, []arrow.RecordBatch{batch}, options...), limit, arrowtest.Allocator(t))
				if !errors.Is(err, want) {
					t.Errorf("%d rows of %s, %s: got %v, want %v", rows, of, codec, err, want)
				}
				arrowtest.Release(batches)
			}
		}
	}
}

func TestDamageAnywhereIsSurvived(t *testing.T) {
	for _, name := range []string{"plain", "zstd"} {
		if arrowtest.Damage(t, messages(t)[name], 64<<20, func(value []byte) error { return use(t, value) }) == 0 {
			t.Errorf("%s: no damage was noticed", name)
		}
	}
}

func TestEncodeSplitsByBytes(t *testing.T) {
	var texts []string
	for i := range 400 {
		texts = append(texts, fmt.Sprintf("%q", strings.Repeat("x", i*i%1500)))
	}
	for _, batch := range []arrow.RecordBatch{
		arrowtest.Catalogue(700, 19),
		arrowtest.Column(t, arrow.BinaryTypes.StringView, "["+strings.Join(texts, ",")+"]"),
	} {
		const maxBytes = 20_000
		pieces, err := Encode(batch, maxBytes)
		if err != nil {
			t.Fatal(err)
		}
		got, next := "", 0
		for i, piece := range pieces {
			if piece.Start != next || len(piece.Value) > maxBytes || i < len(pieces)-1 && len(piece.Value) < maxBytes*3/4 {
				t.Errorf("piece %d starts at %d with %d bytes", i, piece.Start, len(piece.Value))
			}
			r, err := ipc.NewReader(bytes.NewReader(piece.Value))
			if err != nil || !r.Next() {
				t.Fatal(err)
			}
			got, next = got+arrowtest.Rows(t, r.RecordBatch()), next+piece.Rows
		}
		if got != arrowtest.Rows(t, batch) || next != int(batch.NumRows()) {
			t.Error("the pieces do not add up to the batch")
		}
		if _, err := Encode(batch, 1000); !errors.Is(err, ErrRowTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, value := range messages(f) {
		f.Add(value)
	}
	f.Add(arrowtest.Stream(f, []arrow.RecordBatch{arrowtest.Catalogue(2, 3)}))
	f.Add(arrowtest.Stream(f, []arrow.RecordBatch{arrowtest.Column(f, arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int8), "[1, 1, null]")}))
	f.Add(arrowtest.Stream(f, []arrow.RecordBatch{arrowtest.Column(f, arrow.ListViewOf(arrow.BinaryTypes.StringView), `[["a"], null, []]`)}))
	f.Fuzz(func(t *testing.T, value []byte) { _ = use(t, value) })
}

func BenchmarkDecode(b *testing.B) {
	for _, rows := range []int{1, 1000} {
		value := arrowtest.Stream(b, []arrow.RecordBatch{arrowtest.Catalogue(rows, 0)})
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			for b.Loop() {
				batches, err := Decode(value, limit, nil)
				if err != nil {
					b.Fatal(err)
				}
				arrowtest.Release(batches)
			}
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, rows := range []int{1, 1000} {
		batch := arrowtest.Catalogue(rows, 19)
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			for b.Loop() {
				if _, err := Encode(batch, limit); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
