// Command photoz adds a redshift, its probability distribution and a spectral
// type to every row of a photometric catalogue, from files or from Kafka.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/photoz/photoz/config"
)

// Exit statuses.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	started := watchStart(root)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "photoz: interrupted")
		return exitInterrupted
	case !*started:
		fmt.Fprintf(stderr, "photoz: %s\nSee '%s --help'.\n", config.Explain(err), cmd.CommandPath())
		return exitUsage
	default:
		fmt.Fprintf(stderr, "photoz: %s\n", config.Explain(err))
		return exitFailure
	}
}
