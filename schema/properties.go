package schema

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/setting"
)

// The columns of rest-frame properties, beside [AbsMagColumn].
const (
	ColumnRestU       = "rest_U"
	ColumnRestV       = "rest_V"
	ColumnRestJ       = "rest_J"
	ColumnLogMass     = "log_mass"
	ColumnLogMassLo68 = "log_mass_lo68"
	ColumnLogMassHi68 = "log_mass_hi68"
)

// AbsMagColumn names the column of a band's absolute magnitude.
func AbsMagColumn(band string) string { return "abs_mag_" + band }

// PropertyFields gives the nullable fields of the rest-frame properties, with their units and descriptions.
func PropertyFields(bands []string) (fields []arrow.Field) {
	add := func(name string, metadata map[string]string) {
		fields = append(fields, arrow.Field{Name: name, Type: number, Nullable: true, Metadata: arrow.MetadataFrom(metadata)})
	}
	magnitude := func(name, filter string) {
		add(name, map[string]string{FieldDescription: "Absolute AB magnitude at rest in " + filter, FieldUnit: "mag"})
	}
	for _, band := range bands {
		magnitude(AbsMagColumn(band), band)
	}
	magnitude(ColumnRestU, "Johnson U")
	magnitude(ColumnRestV, "Johnson V")
	magnitude(ColumnRestJ, "2MASS J")
	// These are pure numbers. astropy warns of every spelling of a logarithmic unit in FITS.
	add(ColumnLogMass, map[string]string{FieldDescription: "log10 of the stellar mass in solar masses, Chabrier IMF"})
	add(ColumnLogMassLo68, map[string]string{FieldDescription: "Lower end of the 68% interval of log_mass"})
	add(ColumnLogMassHi68, map[string]string{FieldDescription: "Upper end of the 68% interval of log_mass"})
	return fields
}

// A RedshiftReading reads a named column of redshifts from batches of one schema.
type RedshiftReading struct {
	source source
	// Column is the name of the column as the schema spells it.
	Column string
}

// ResolveRedshifts finds the column that a setting names.
func ResolveRedshifts(s *arrow.Schema, by setting.Name, named string) (*RedshiftReading, error) {
	c := indexColumns(s)
	z, err := c.require(by, named)
	if err = cmp.Or(err, c.checkNumeric(z)); err != nil {
		return nil, err
	}
	return &RedshiftReading{z, s.Field(z.outer()).Name}, nil
}

// Read copies a batch's redshifts, with NaN for those that are not usable.
func (r *RedshiftReading) Read(batch arrow.RecordBatch) []float64 {
	return readLabel(batch, r.source, UsableRedshift)
}
