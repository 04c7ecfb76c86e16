package schema

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// The output columns.
const (
	ColumnZPhot        = "z_phot"
	ColumnZPhotErr     = "z_phot_err"
	ColumnZMean        = "z_mean"
	ColumnZMode        = "z_mode"
	ColumnZLo68        = "z_lo68"
	ColumnZHi68        = "z_hi68"
	ColumnZLo95        = "z_lo95"
	ColumnZHi95        = "z_hi95"
	ColumnOdds         = "odds"
	ColumnZQuantiles   = "z_quantiles"
	ColumnZPDF         = "z_pdf"
	ColumnZANN         = "z_ann"
	ColumnZANNScatter  = "z_ann_scatter"
	ColumnZANNNoise    = "z_ann_noise"
	ColumnZTemplate    = "z_template"
	ColumnTemplate     = "template"
	ColumnTemplateChi2 = "template_chi2"
	ColumnNBands       = "n_bands"
	ColumnSEDType      = "sed_type"
	ColumnSEDTypeProb  = "sed_type_prob"
	ColumnPStar        = "p_star"
	ColumnPQSO         = "p_qso"
	ColumnFlags        = "photoz_flags"
	ColumnModel        = "photoz_model"
)

// Keys of schema metadata.
const (
	// MetaPrefix starts every key.
	MetaPrefix = "photoz."
	// MetaQuantileLevels holds the levels of z_quantiles as a JSON array.
	MetaQuantileLevels = "photoz.quantile_levels"
	// MetaZGrid holds the redshifts of z_pdf as a JSON array.
	MetaZGrid = "photoz.z_grid"
	// MetaZMax holds the greatest redshift that the model's distributions reach, as a JSON number.
	MetaZMax = "photoz.z_max"
	// MetaFlags holds [FlagNames] as a JSON object.
	MetaFlags = "photoz.flags"
	// MetaSettings holds, as a JSON object, the run's settings that change answers.
	MetaSettings = "photoz.settings"
	// MetaMagSystem declares the magnitude system of an input.
	MetaMagSystem = "photoz.mag_system"
	// MetaRedshiftColumn names the known redshift's column where it is not z_spec.
	MetaRedshiftColumn = "photoz.z_column"
)

// Keys of field metadata.
const (
	FieldDescription = "description"
	FieldUnit        = "unit"
)

var (
	number  = arrow.PrimitiveTypes.Float32
	numbers = arrow.ListOf(number)
)

var outputs = []struct {
	name        string
	dataType    arrow.DataType
	description string
}{
	{ColumnZPhot, number, "Photometric redshift: the estimate to use"},
	{ColumnZPhotErr, number, "Half the width of the 68% interval of p(z)"},
	{ColumnZMean, number, "Mean of p(z)"},
	{ColumnZMode, number, "Highest peak of p(z)"},
	{ColumnZLo68, number, "Lower end of the central 68% interval of p(z)"},
	{ColumnZHi68, number, "Upper end of the central 68% interval of p(z)"},
	{ColumnZLo95, number, "Lower end of the central 95% interval of p(z)"},
	{ColumnZHi95, number, "Upper end of the central 95% interval of p(z)"},
	{ColumnOdds, number, "Probability that the redshift is close to z_phot"},
	{ColumnZQuantiles, numbers, "Quantiles of p(z) at photoz.quantile_levels"},
	{ColumnZPDF, numbers, "Density p(z) at the redshifts of photoz.z_grid"},
	{ColumnZANN, number, "Median redshift of the committee of networks"},
	{ColumnZANNScatter, number, "Disagreement among the committee's members"},
	{ColumnZANNNoise, number, "Scatter of z_ann under the photometric errors"},
	{ColumnZTemplate, number, "Redshift from the template fit"},
	{ColumnTemplate, arrow.BinaryTypes.String, "Best-fitting template"},
	{ColumnTemplateChi2, number, "Chi-squared of the best template"},
	{ColumnNBands, arrow.PrimitiveTypes.Int32, "Number of bands used"},
	{ColumnSEDType, arrow.BinaryTypes.String, "Most probable spectral type"},
	{ColumnSEDTypeProb, number, "Probability of sed_type"},
	{ColumnPStar, number, "Probability that the object is a star"},
	{ColumnPQSO, number, "Probability that the object is a quasar"},
	{ColumnFlags, arrow.PrimitiveTypes.Int32, "Bits named in photoz.flags; 0 means no concern"},
	{ColumnModel, arrow.BinaryTypes.String, "Id of the model"},
}

// OutputColumns lists every column that a model can add, in order.
func OutputColumns() []string {
	names := make([]string, len(outputs))
	for i, o := range outputs {
		names[i] = o.name
	}
	return names
}

// OutputField returns the nullable field of an output column, with its
// description. None has a unit: all are dimensionless. It panics if name is not
// one of [OutputColumns].
func OutputField(name string) arrow.Field {
	for _, o := range outputs {
		if o.name == name {
			return arrow.Field{
				Name: name, Type: o.dataType, Nullable: true,
				Metadata: arrow.NewMetadata([]string{FieldDescription}, []string{o.description}),
			}
		}
	}
	panic(fmt.Sprintf("schema: %q is not an output column", name))
}
