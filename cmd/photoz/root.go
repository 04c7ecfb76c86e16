package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/kernel"
)

// version is set by the linker for a release.
var version string

// commands holds the constructor of each command, added by that command's file.
var commands []func() *cobra.Command

func register(newCommand func() *cobra.Command) {
	commands = append(commands, newCommand)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "photoz",
		Short: "Photometric redshifts for catalogues, from files or from Kafka",
		Long: `photoz adds a redshift, its probability distribution and a spectral type to
every row of a photometric catalogue, from files or from Kafka.

Every flag can also be set by a variable (--dead-letter by PHOTOZ_DEAD_LETTER)
or in the YAML file that --config names. A flag overrides a variable, and a
variable overrides the file.`,
		Example: `  photoz demo
  photoz estimate galaxies.csv --model sdss -o redshifts.parquet
  photoz evaluate redshifts.parquet --report report.html`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("photoz {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return config.ExplainFlagError(cmd.Flags(), err)
	})
	file := root.PersistentFlags().String("config", "", "read settings from this YAML `FILE`")

	flags := map[string]*pflag.FlagSet{}
	for _, newCommand := range commands {
		cmd := newCommand()
		root.AddCommand(cmd)
		flags[cmd.Name()] = cmd.Flags()
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if flags[cmd.Name()] == nil { // help and completion have no settings
			return nil
		}
		if err := kernel.Err(); err != nil {
			return err
		}
		return config.Apply(cmd.Name(), config.Sources{Commands: flags, Environ: os.Environ(), File: *file})
	}
	return root
}

func versionText() string {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s, %s kernels)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH, kernel.Path())
}

// watchStart returns a flag that is set once a command begins its work. An
// error before that point is a fault in the command line or the settings.
func watchStart(root *cobra.Command) *bool {
	started := new(bool)
	for _, cmd := range root.Commands() {
		if work := cmd.RunE; work != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				*started = true
				return work(cmd, args)
			}
		}
	}
	return started
}
