package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/frames"
	"github.com/photoz/photoz/internal/memfile"
	"github.com/photoz/photoz/internal/pipeline"
)

func init() { register(newPipeCommand) }

// pipeProtocol changes with any change to requests and replies that an older package would misread.
const pipeProtocol = 1

// pipeGrace is how long cancelled work may take to clean up, once the parent has gone.
const pipeGrace = 2 * time.Second

// pipeHeap is allocated and never touched. Without it the live heap is so small that every few batches start a collection.
const pipeHeap = 16 << 20

// pipeRequest is the header of a frame from the Python package (python/photoz/_child.py), and its body.
type pipeRequest struct {
	Op   string
	Dir  string // the parent's working folder, if the request may name files
	Args []string
	Name string // of a held file
	Slot int    // of a prepared engine
	// Check asks whether these rows, a table's first, look like their unit.
	Check bool
	body  []byte
}

// pipeReply is a frame to the package. Each request gets one of the kind "done" or "error", in order.
// Before it may come any of the kinds "progress" and "data".
type pipeReply struct {
	Kind  string `json:"kind"`
	Value any    `json:"value,omitempty"`
	body  []byte
}

// pipeSession answers one parent. The parent sends several requests at once only to enrich, so the rest need no lock.
type pipeSession struct {
	ctx     context.Context
	out     *frames.Writer
	cores   int
	held    map[string]*memfile.File
	engines map[int]*pipeEngine
}

func newPipeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "pipe",
		Short:  "Answer the Python package on standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			in, out := os.Stdin, os.Stdout
			nothing, err := os.Open(os.DevNull)
			if err != nil {
				return err
			}
			// A command that is given the path "-" must not touch the frames.
			os.Stdin, os.Stdout = nothing, os.Stderr
			defer runtime.KeepAlive(make([]byte, pipeHeap))
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			context.AfterFunc(ctx, func() { time.AfterFunc(pipeGrace, func() { os.Exit(exitInterrupted) }) })
			return servePipe(ctx, stop, in, out)
		},
	}
}

// servePipe answers requests until in ends, as it does when the parent dies. It then calls stop, which must cancel ctx.
func servePipe(ctx context.Context, stop func(), in io.Reader, out io.Writer) error {
	s := &pipeSession{ctx: ctx, out: frames.NewWriter(out), cores: runtime.GOMAXPROCS(0), engines: map[int]*pipeEngine{}}
	defer s.dropHeld()
	broken := make(chan error, 1)
	requests := func(yield func(pipeRequest, error) bool) {
		defer stop()
		for buffered := bufio.NewReaderSize(in, 64<<10); ; {
			var request pipeRequest
			body, err := frames.Read(buffered, &request)
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				broken <- fmt.Errorf("pipe is for the Python package, and cannot read this input: %w", err)
			}
			if request.body = body; err != nil || !yield(request, nil) {
				return
			}
		}
	}
	err := pipeline.Ordered(ctx, s.cores, requests, s.answer, s.send)
	switch {
	case len(broken) > 0:
		return <-broken
	case ctx.Err() != nil:
		return nil
	}
	return err
}

func (s *pipeSession) send(reply pipeReply) error { return s.out.Write(reply, reply.body) }

// answer turns a failure into a reply, so that the session goes on.
func (s *pipeSession) answer(request pipeRequest) (reply pipeReply, _ error) {
	err := pipeline.Guarded(func() (err error) {
		reply, err = s.dispatch(request)
		return err
	})
	if err != nil {
		if request.Op == "hold" {
			s.dropHeld()
		}
		return pipeReply{Kind: "error", Value: config.Explain(err)}, nil
	}
	reply.Kind = "done"
	return reply, nil
}

func (s *pipeSession) dispatch(request pipeRequest) (pipeReply, error) {
	if request.Dir != "" {
		if err := os.Chdir(request.Dir); err != nil {
			s.dropHeld()
			return pipeReply{}, err
		}
	}
	switch request.Op {
	case "describe":
		return pipeReply{Value: map[string]any{"protocol": pipeProtocol, "flags": describeFlags()}}, nil
	case "hold":
		return pipeReply{}, s.hold(request.Name, request.body)
	case "load":
		return loadForPipe(request)
	case "prepare":
		return s.prepare(request)
	case "enrich":
		return s.engines[request.Slot].enrich(request)
	case "read":
		return pipeReply{}, s.read(request.Args)
	case "run":
		return s.run(request.Args)
	}
	return pipeReply{}, fmt.Errorf("there is no request %q", request.Op)
}

type flagDescription struct {
	Type     string `json:"type"`
	Argument string `json:"argument"`
	Usage    string `json:"usage"`
}

// describeFlags lists the flags of each command, and of the requests "prepare" and "read", by name.
func describeFlags() map[string]map[string]flagDescription {
	root := newRootCommand()
	sets := map[string]*pflag.FlagSet{"prepare": new(engineFlags).flagSet(), "read": new(readFlags).flagSet()}
	for _, cmd := range root.Commands() {
		sets[cmd.Name()] = cmd.Flags()
	}
	described := map[string]map[string]flagDescription{}
	for name, flags := range sets {
		if name != "read" {
			flags.AddFlagSet(root.PersistentFlags())
		}
		described[name] = map[string]flagDescription{}
		flags.VisitAll(func(flag *pflag.Flag) {
			argument, usage := pflag.UnquoteUsage(flag)
			described[name][flag.Name] = flagDescription{flag.Value.Type(), argument, usage}
		})
	}
	return described
}

func parseForPipe(flags *pflag.FlagSet, args []string) error {
	if err := flags.Parse(args); err != nil {
		return config.ExplainFlagError(flags, err)
	}
	return nil
}
