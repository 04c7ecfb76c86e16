package schema

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// nested makes a struct column of two rows. Each field holds value, under a struct that is null in the second row.
func nested(name, fields string, value float64) func(*testing.T) (arrow.Field, arrow.Array) {
	return func(t *testing.T) (arrow.Field, arrow.Array) {
		names := strings.Split(fields, ",")
		values := newBatch(t, nil, floats("v", value, value)).Column(0)
		a, err := array.NewStructArrayWithNulls(slices.Repeat([]arrow.Array{values}, len(names)), names, memory.NewBufferBytes([]byte{1}), 1, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(a.Release)
		return arrow.Field{Name: name, Type: a.DataType(), Nullable: true}, a
	}
}

func inside(name string, inner func(*testing.T) (arrow.Field, arrow.Array)) func(*testing.T) (arrow.Field, arrow.Array) {
	return func(t *testing.T) (arrow.Field, arrow.Array) {
		field, values := inner(t)
		a, err := array.NewStructArrayWithFields([]arrow.Array{values}, []arrow.Field{field})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(a.Release)
		return arrow.Field{Name: name, Type: a.DataType()}, a
	}
}

func TestPhotometryInStructColumns(t *testing.T) {
	type columns = []func(*testing.T) (arrow.Field, arrow.Array)
	mags, bare := each("mag_#", "ugriz"), each("#", "ugriz")
	object, other := nested("object", mags+",z_spec", 18.9), nested("other", mags, 21.4) // 100 and 10 µJy
	byBand := map[string]BandColumn{}
	for _, band := range "ugriz" {
		byBand[string(band)] = BandColumn{Value: fmt.Sprintf("other.mag_%c", band)}
	}
	sdss, _ := Preset("sdss")
	for name, c := range map[string]struct {
		columns columns
		options Options
		flux    float64
		refusal string
	}{
		"the only struct":        {columns{nested("where", "ra,dec", 1), object}, Options{}, 100, ""},
		"deeper":                 {columns{inside("alert", object)}, Options{}, 100, ""},
		"a survey's spelling":    {columns{nested("object", each("flux_#", "ugriz"), 100)}, Options{Unit: "uJy"}, 100, ""},
		"named":                  {columns{object, other}, Options{Columns: "Other.mag_{band}"}, 10, ""},
		"named band by band":     {columns{object, other}, Options{BandColumns: byBand}, 10, ""},
		"named by their structs": {columns{nested("mag", bare, 21.4), nested("e", bare, 0.1)}, Options{Columns: "mag.{band}", ErrorColumns: "e.{band}"}, 10, ""},
		"in doubt":               {columns{object, other}, Options{}, 0, "other.mag_{band}"},
		"fluxes are not taken":   {columns{nested("flux", bare, 20)}, Options{}, 0, "not found"},
		"a band is absent":       {columns{nested("object", each("mag_#", "griz"), 20)}, Options{}, 0, `"object": there is no column mag_u`},
	} {
		t.Run(name, func(t *testing.T) {
			var fields []arrow.Field
			var arrays []arrow.Array
			for _, build := range c.columns {
				field, a := build(t)
				fields, arrays = append(fields, field), append(arrays, a)
			}
			batch := array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, 2)
			defer batch.Release()
			reading, err := Resolve(batch.Schema(), sdss.Layout(), c.options)
			if c.refusal != "" || err != nil {
				if c.refusal == "" || !strings.Contains(fmt.Sprint(err), c.refusal) {
					t.Fatalf("got %v, want %q", err, c.refusal)
				}
				return
			}
			tile := NewTile(sdss.Layout())
			reading.Normalise(batch, 0, tile)
			if flux := float64(tile.Flux[2][0]); math.Abs(flux/c.flux-1) > 0.01 || tile.Flags[1]&FlagBandMissing == 0 {
				t.Errorf("r is %g µJy, want %g; the null row has flags %s", flux, c.flux, tile.Flags[1])
			}
			if c.options.BandColumns == nil && c.options.ErrorColumns == "" {
				if bands, err := FindBands(batch.Schema(), c.options); strings.Join(bands, "") != "ugriz" {
					t.Errorf("the bands are %v: %v", bands, err)
				}
			}
		})
	}
}
