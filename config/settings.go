// Package config turns flags, PHOTOZ_* variables and a YAML file into validated
// settings. Every setting is declared once, as a flag; [Apply] fills the flags
// that the command line left out.
package config

import (
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/photoz/photoz/internal/suggest"
)

// Sources says where settings come from, besides the command line.
type Sources struct {
	// Commands holds the flags of every command, by its name. One file or
	// environment serves them all, so a name is unknown only if none has it.
	Commands map[string]*pflag.FlagSet
	// Environ is the environment, as os.Environ gives it.
	Environ []string
	// File is the path of a YAML file. If empty, PHOTOZ_CONFIG names it, if set.
	File string
}

// givenValue is one value as text, and where it was written.
type givenValue struct {
	text   string
	items  []string // not nil if it was written as a list or a mapping
	origin string
}

// layer is the settings of one source, by flag name.
type layer map[string]givenValue

// Apply sets each flag of the named command that the command line did not: from
// the environment, or else the file's section for that command, or else the top
// of the file. An unknown name in any of them is an error. No error shows the
// value of a password.
func Apply(command string, from Sources) error {
	known := from.names()
	variables, named, err := readEnvironment(from.Environ, known)
	if err != nil {
		return err
	}
	if from.File == "" {
		from.File = named
	}
	var sections map[string]layer
	if from.File != "" {
		if sections, err = readSettingsFile(from.File, from.Commands, known); err != nil {
			return err
		}
	}

	merged := layer{}
	for _, stronger := range []layer{sections[""], sections[command], variables} {
		maps.Copy(merged, stronger)
	}
	flags := from.Commands[command]
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		if flag := flags.Lookup(name); flag != nil && !flag.Changed {
			if err := merged[name].assignTo(flag); err != nil {
				return err
			}
		}
	}
	return readFiles(flags)
}

// names lists the settings of all commands.
func (s Sources) names() []string {
	var all []string
	for flags := range maps.Values(s.Commands) {
		all = append(all, settingNames(flags)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// settingNames lists the flags that a variable or a file may set.
func settingNames(flags *pflag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "help" && flag.Name != "config" {
			names = append(names, flag.Name)
		}
	})
	return names
}

// flagName is the flag that a YAML key or the tail of a variable stands for.
func flagName(key string) string {
	return strings.ReplaceAll(strings.ToLower(key), "_", "-")
}

func (s givenValue) assignTo(flag *pflag.Flag) error {
	err := s.store(flag.Value)
	switch {
	case err == nil:
		flag.Changed = true
		return nil
	case s.items != nil && !isSecret(flag):
		return fmt.Errorf("%s: %w", s.origin, err)
	default:
		return fmt.Errorf("%s: %w", s.origin, invalidValue(flag, s.text, err))
	}
}

// yamlBooleans are the spellings of a switch that strconv.ParseBool lacks.
var yamlBooleans = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

func (s givenValue) store(value pflag.Value) error {
	list, isList := value.(pflag.SliceValue)
	switch {
	case isList && s.items != nil:
		return list.Replace(s.items)
	case isList:
		// Text cannot repeat as a flag can, so commas separate its items.
		reader := csv.NewReader(strings.NewReader(s.text))
		reader.TrimLeadingSpace = true
		rows, err := reader.ReadAll()
		if err != nil {
			return err
		}
		return list.Replace(slices.Concat(rows...))
	case s.items != nil:
		return errors.New("takes one value, not a list or a mapping")
	case value.Type() == "bool" && yamlBooleans[strings.ToLower(s.text)] != "":
		return value.Set(yamlBooleans[strings.ToLower(s.text)])
	default:
		return value.Set(s.text)
	}
}

func isSecret(flag *pflag.Flag) bool {
	return strings.Contains(flag.Name, "password")
}

// expected words the flag types whose own errors speak of Go's parsers.
var expected = map[string]string{
	"bool":     "true or false",
	"duration": "a duration with its unit, such as 30s or 5m",
	"float32":  "a number, such as 0.5",
	"float64":  "a number, such as 0.5",
	"int":      "a whole number",
	"int32":    "a whole number",
	"int64":    "a whole number",
	"uint":     "a whole number, 0 or more",
	"uint64":   "a whole number, 0 or more",
}

func invalidValue(flag *pflag.Flag, text string, cause error) error {
	if isSecret(flag) {
		return errors.New("the value is not valid; give one line of text, in quotes in a YAML file")
	}
	if want, ok := expected[flag.Value.Type()]; ok {
		return fmt.Errorf("found %q, expected %s", text, want)
	}
	return fmt.Errorf("found %q: %w", text, cause)
}

// ExplainFlagError rewords an error from parsing flags: it suggests the flag
// that was meant, and drops any value that may be a password.
func ExplainFlagError(flags *pflag.FlagSet, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		return fmt.Errorf("--%s: %w", flag.Name, invalidValue(flag, invalid.GetValue(), invalid.Unwrap()))
	}
	var typed string
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		typed = "--" + unknown.GetSpecifiedName()
		if short := unknown.GetSpecifiedShortnames(); short != "" {
			typed = "-" + short
		}
	} else if syntax, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok {
		typed = syntax.GetSpecifiedFlag()
	} else {
		return err
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	typed = withoutValue(typed)
	if meant := suggest.Closest(flagName(strings.TrimLeft(typed, "-")), names); meant != "" {
		return fmt.Errorf("unknown flag %s (did you mean --%s?)", typed, meant)
	}
	return fmt.Errorf("unknown flag %s", typed)
}

// withoutValue cuts a name where a value, perhaps a secret, was run into it.
func withoutValue(name string) string {
	if end := strings.IndexAny(name, "=: "); end > 0 {
		return name[:end]
	}
	return name
}
