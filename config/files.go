package config

import "github.com/spf13/pflag"

// BindFiles declares the flags of a reader of catalogue files.
func BindFiles(flags *pflag.FlagSet, options interface{ Bind(*pflag.FlagSet) }) { options.Bind(flags) }
