package config

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/photoz/photoz/schema"
)

// BindInput declares the flags that say what a catalogue's columns mean.
func BindInput(flags *pflag.FlagSet, o *schema.Options) {
	flags.StringVar(&o.Columns, "columns", "", "`pattern` of the magnitude or flux columns, such as 'modelMag_{band}', or a vector column")
	flags.StringVar(&o.ErrorColumns, "error-columns", "", "`pattern` of the error columns, if their names are not customary")
	flags.StringVar(&o.IvarColumns, "ivar-columns", "", "`pattern` of the inverse variances, in place of errors")
	flags.StringSliceVar(&o.BandColumns, "band-column", nil, "one band's columns, as `BAND=COLUMN[:ERROR]`; repeatable")
	flags.StringSliceVar(&o.Bands, "bands", nil, "the `bands` of a new model (default: the preset's, or all that the columns name)")
	flags.StringSliceVar(&o.MissingBands, "missing-band", nil, "a `band` that the catalogue lacks; repeatable")

	flags.StringVar(&o.Unit, "unit", "", "`unit` of the photometry: "+strings.Join(schema.UnitNames(), ", "))
	flags.StringVar(&o.MagSystem, "mag-system", "", "magnitude `system`: ab, vega or sdss (asinh)")
	flags.StringSliceVar(&o.VegaOffsets, "vega-offset", nil, "a band's AB minus Vega, as `BAND=MAG`; repeatable")
	flags.BoolVar(&o.SkipUnitCheck, "skip-unit-check", false, "read a file even if its values do not look like its unit")

	flags.StringVar(&o.EBV, "ebv", "", "correct for Galactic extinction by this `column` of E(B-V)")
	flags.StringSliceVar(&o.EBVCoefficients, "ebv-coefficient", nil, "a band's A/E(B-V), as `BAND=R`; repeatable")
	flags.StringVar(&o.ExtinctionColumns, "extinction-columns", "", "correct for Galactic extinction by the columns of this `pattern`")
	flags.BoolVar(&o.Dereddened, "dereddened", false, "the photometry is already corrected for extinction, whatever its names")

	flags.StringVar(&o.ZColumn, "z-column", "", "`column` of the known redshift (default: z_spec or a customary name)")
	flags.StringVar(&o.WeightColumn, "weight-column", "", "`column` of training weights (default: weight, if present)")
	flags.StringVar(&o.TypeColumn, "type-column", "", "`column` of known spectral types (default: sed_true, if present)")
	flags.StringVar(&o.ClassColumn, "class-column", "", "`column` that says STAR for stars (default: class, if present)")
}
