package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/memfile"
)

// pipeFolder stands, in an argument, for the folder of the held files and of the outputs that go back to the parent.
// No real argument can hold it.
const pipeFolder = "\x00"

// hold appends to a file that the next command or engine reads.
func (s *pipeSession) hold(name string, part []byte) error {
	if s.held[name] == nil {
		file, err := memfile.New()
		if err != nil {
			return err
		}
		if s.held == nil {
			s.held = map[string]*memfile.File{}
		}
		s.held[name] = file
	}
	_, err := s.held[name].Write(part)
	return err
}

func (s *pipeSession) dropHeld() {
	for _, file := range s.held {
		_ = file.Close() // nothing will read it
	}
	s.held = nil
}

// run runs a command line. It sends the files that it wrote in pipeFolder, and replies with its standard output.
func (s *pipeSession) run(args []string) (pipeReply, error) {
	folder, err := os.MkdirTemp("", "photoz-")
	defer func() { _ = os.RemoveAll(folder) }() // the outputs have been sent
	defer s.dropHeld()                          // first, since Windows keeps a link to an open file
	if err != nil {
		return pipeReply{}, fmt.Errorf("%w: set TMPDIR to a folder that can be written", err)
	}
	folder += string(filepath.Separator)
	for name, file := range s.held {
		if err := file.Link(folder + name); err != nil {
			return pipeReply{}, err
		}
	}
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, pipeFolder, folder)
	}
	var stdout bytes.Buffer
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(&stdout)
	root.SetErr(pipeStderr{io.Discard, s})
	if err := root.ExecuteContext(s.ctx); err != nil {
		return pipeReply{}, errors.New(strings.ReplaceAll(config.Explain(err), folder, ""))
	}
	return pipeReply{body: stdout.Bytes()}, s.sendOutputs(folder)
}

func (s *pipeSession) sendOutputs(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if s.held[entry.Name()] != nil {
			continue
		}
		content, err := os.ReadFile(folder + entry.Name())
		if err == nil {
			_, err = pipeData{s, entry.Name()}.Write(content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pipeData sends the parts of a named output.
type pipeData struct {
	session *pipeSession
	name    string
}

func (d pipeData) Write(part []byte) (int, error) {
	return len(part), d.session.send(pipeReply{Kind: "data", Value: d.name, body: part})
}

// pipeStderr passes a command's progress to the parent.
type pipeStderr struct {
	io.Writer
	session *pipeSession
}

func (e pipeStderr) watchProgress(total int64, label string) func(n int) {
	return e.session.progress(total, label)
}

// progress returns a function that adds to the work done, and tells the parent ten times a second.
func (s *pipeSession) progress(total int64, label string) func(n int) {
	var mu sync.Mutex
	var done int64
	last := time.Now()
	return func(n int) {
		mu.Lock()
		defer mu.Unlock()
		if done += int64(n); time.Since(last) >= 100*time.Millisecond {
			last = time.Now()
			// If the parent has gone, the reply fails too.
			_ = s.send(pipeReply{Kind: "progress", Value: map[string]any{"label": label, "done": done, "total": total}})
		}
	}
}

type readFlags struct {
	files catalog.Options
	keep  []string
}

func (f *readFlags) flagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("read", pflag.ContinueOnError)
	flags.StringSliceVar(&f.keep, "keep", nil, "the `columns` to read (default: all)")
	config.BindFiles(flags, &f.files)
	return flags
}

// read sends the rows of files as the output "table", an IPC stream.
func (s *pipeSession) read(args []string) error {
	var f readFlags
	flags := f.flagSet()
	if err := parseForPipe(flags, args); err != nil {
		return err
	}
	source, err := catalog.Open(flags.Args(), f.files)
	if err != nil {
		return err
	}
	defer source.Close()
	add := s.progress(source.Rows(), "reading")
	var writer *catalog.Writer
	for batch, err := range source.Batches(func(*arrow.Schema) ([]string, error) { return f.keep, nil }) {
		if err != nil {
			return err
		}
		if writer == nil {
			writer, err = catalog.NewWriter(pipeData{s, "table"}, catalog.ArrowStream, batch.Schema())
		}
		if err == nil {
			err = errors.Join(writer.Write(batch), s.ctx.Err())
		}
		add(int(batch.NumRows()))
		batch.Release()
		if err != nil {
			return err
		}
	}
	return writer.Close()
}
