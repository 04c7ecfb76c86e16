package config

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/photoz/photoz/internal/curvefile"
	"github.com/photoz/photoz/schema"
)

// BindInput declares the flags that say what a catalogue's columns mean.
func BindInput(flags *pflag.FlagSet, o *schema.Options) {
	flags.StringVar(&o.Columns, "columns", "", "`pattern` of the magnitude or flux columns, such as 'modelMag_{band}', or a vector column")
	flags.StringVar(&o.ErrorColumns, "error-columns", "", "`pattern` of the error columns, if their names are not customary")
	flags.StringVar(&o.IvarColumns, "ivar-columns", "", "`pattern` of the inverse variances, in place of errors")
	bindList(flags, &o.BandColumns, schema.ParseBandColumns, "band-column", "one band's columns, as `BAND=COLUMN[:ERROR]`; repeatable")
	bindFile(flags, &o.Translation, curvefile.ReadTranslation, "translate", "EAZY's translate `FILE`, which gives each column's filter number")
	flags.StringSliceVar(&o.Bands, "bands", nil, "the `bands` of a new model (default: the preset's, or all that the columns name)")
	flags.StringSliceVar(&o.MissingBands, "missing-band", nil, "a `band` that the catalogue lacks; repeatable")

	flags.StringVar((*string)(&o.Unit), "unit", "", "`unit` of the photometry: "+strings.Join(schema.UnitNames(), ", "))
	flags.Var(optionalNumber{&o.FluxZeroPoint}, "flux-zero-point", "the AB magnitude `MAG` of a flux of 1, in place of --unit")
	flags.StringVar((*string)(&o.MagSystem), "mag-system", "", "magnitude `system`: ab, vega or sdss (asinh)")
	bindList(flags, &o.VegaOffsets, schema.ParseBandNumbers, "vega-offset", "a band's AB minus Vega, as `BAND=MAG`; repeatable")
	flags.BoolVar(&o.SkipUnitCheck, "skip-unit-check", false, "read a file even if its values do not look like its unit")

	flags.StringVar(&o.EBV, "ebv", "", "correct for Galactic extinction by this `column` of E(B-V)")
	bindList(flags, &o.EBVCoefficients, schema.ParseBandNumbers, "ebv-coefficient", "a band's A/E(B-V), as `BAND=R`; repeatable")
	flags.StringVar(&o.ExtinctionColumns, "extinction-columns", "", "correct for Galactic extinction by the columns of this `pattern`")
	flags.BoolVar(&o.Dereddened, "dereddened", false, "the photometry is already corrected for extinction, whatever its names")

	flags.StringVar(&o.ZColumn, "z-column", "", "`column` of the known redshift (default: z_spec or a customary name)")
}

// BindLabels declares the flags for the labels that only training reads.
func BindLabels(flags *pflag.FlagSet, o *schema.Options) {
	flags.StringVar(&o.WeightColumn, "weight-column", "", "`column` of training weights (default: weight, if present)")
	flags.StringVar(&o.TypeColumn, "type-column", "", "`column` of known spectral types (default: sed_true, if present)")
	flags.StringVar(&o.ClassColumn, "class-column", "", "`column` that says GALAXY, QSO or STAR (default: class, if present)")
}

// bindList declares a repeatable flag whose items are parsed together into one value.
func bindList[T any](flags *pflag.FlagSet, value *T, parse func([]string) (T, error), name, usage string) {
	flags.StringSlice(name, nil, usage)
	flag := flags.Lookup(name)
	flag.Value, flag.DefValue = parsedList[T]{flag.Value.(listValue), value, parse}, ""
}

type listValue interface {
	pflag.Value
	pflag.SliceValue
}

type parsedList[T any] struct {
	listValue
	value *T
	parse func([]string) (T, error)
}

func (l parsedList[T]) Set(text string) error { return l.update(l.listValue.Set(text)) }

func (l parsedList[T]) Append(item string) error { return l.update(l.listValue.Append(item)) }

func (l parsedList[T]) Replace(items []string) error { return l.update(l.listValue.Replace(items)) }

func (l parsedList[T]) String() string { return strings.Join(l.GetSlice(), ",") }

func (l parsedList[T]) update(err error) error {
	if err == nil {
		*l.value, err = l.parse(l.GetSlice())
	}
	return err
}

// fileFlag is a flag that names a file. [Apply] reads it, once all settings are known.
type fileFlag struct {
	pflag.Value
	read func(path string) error
}

func bindFile[T any](flags *pflag.FlagSet, value *T, read func(path string) (T, error), name, usage string) {
	flags.String(name, "", usage)
	flag := flags.Lookup(name)
	flag.Value = fileFlag{flag.Value, func(path string) (err error) {
		*value, err = read(path)
		return err
	}}
}

func readFiles(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if file, ok := flag.Value.(fileFlag); ok && err == nil && file.String() != "" {
			if err = file.read(file.String()); err != nil {
				err = fmt.Errorf("--%s: %w", flag.Name, err)
			}
		}
	})
	return err
}

// optionalNumber is a flag whose number is nil until it is given.
type optionalNumber struct{ number **float64 }

func (o optionalNumber) Set(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	*o.number = &number
	return err
}

func (o optionalNumber) String() string {
	if *o.number == nil {
		return ""
	}
	return fmt.Sprint(**o.number)
}

func (optionalNumber) Type() string { return "float64" }
