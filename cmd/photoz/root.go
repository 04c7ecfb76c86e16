package main

import (
	"github.com/spf13/cobra"
)

// commands holds the constructor of each command, added by that command's file.
var commands []func() *cobra.Command

func register(newCommand func() *cobra.Command) {
	commands = append(commands, newCommand)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "photoz",
		Short:         "Photometric redshifts for catalogues, from files or from Kafka",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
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
