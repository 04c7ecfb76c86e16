package main

import (
	"bytes"
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/declared"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/model"
)

// pipeEngine is a model that is prepared for tables of one schema. It is sent only the columns that it reads,
// and returns only those that it adds: the rest never leave the parent.
type pipeEngine struct {
	enricher *model.Enricher
	sent     *arrow.Schema
	declared *declared.Plan
	workers  chan struct{}
}

// pipePlan tells the parent what to send, and what to put in the result.
type pipePlan struct {
	Read     []string          `json:"read"`
	Kept     []string          `json:"kept"`
	Metadata map[string]string `json:"metadata"`
	// Window is how many batches the parent may send before it takes a reply.
	Window int `json:"window"`
}

// loadForPipe gives the card and the file of the model that is named.
func loadForPipe(request pipeRequest) (pipeReply, error) {
	var m *model.Model
	var err error
	if len(request.body) > 0 {
		m, err = model.Read(bytes.NewReader(request.body))
	} else {
		m, err = model.Load(request.Name)
	}
	if err != nil {
		return pipeReply{}, err
	}
	var file bytes.Buffer
	err = m.Write(&file)
	return pipeReply{Value: map[string]any{"card": m.Card(), "text": m.Card().String()}, body: file.Bytes()}, err
}

func (f *engineFlags) flagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("estimate", pflag.ContinueOnError)
	f.bind(flags)
	return flags
}

// parse takes the flags and the settings file as estimate does.
func (f *engineFlags) parse(args []string) error {
	flags, all := f.flagSet(), map[string]*pflag.FlagSet{}
	file := flags.String("config", "", "")
	if err := parseForPipe(flags, args); err != nil {
		return err
	}
	for _, cmd := range newRootCommand().Commands() {
		all[cmd.Name()] = cmd.Flags()
	}
	flags.AddFlagSet(all["estimate"])
	all["estimate"] = flags
	return config.Apply("estimate", config.Sources{Commands: all, File: *file})
}

// prepare puts an engine in a slot, for the held file "model" and the schema in the request's body.
func (s *pipeSession) prepare(request pipeRequest) (pipeReply, error) {
	defer s.dropHeld()
	var f engineFlags
	if err := f.parse(request.Args); err != nil {
		return pipeReply{}, err
	}
	f.model = s.held["model"].Path()
	reader, err := ipc.NewReader(bytes.NewReader(request.body))
	if err != nil {
		return pipeReply{}, err
	}
	defer reader.Release()
	stored := plain.Schema(reader.Schema())
	meant, err := declared.New(stored, declared.UnknownRows)
	if err != nil {
		return pipeReply{}, err
	}
	whole, err := resultSchema(&f, meant.Schema())
	if err != nil {
		return pipeReply{}, err
	}

	f.options.Keep = []string{}
	e := &pipeEngine{}
	if e.enricher, err = f.open(); err != nil {
		return pipeReply{}, err
	}
	e.workers = make(chan struct{}, min(f.workers, s.cores))
	read, err := e.enricher.Columns(meant.Schema())
	if err != nil {
		return pipeReply{}, err
	}
	plan := pipePlan{Read: meant.StoredColumns(read), Kept: []string{}, Metadata: table.OwnMetadata(whole.Metadata()), Window: 2*cap(e.workers) + 1}
	if e.sent, _, err = table.Select(stored, plan.Read); err != nil {
		return pipeReply{}, err
	}
	if e.declared, err = declared.New(e.sent, declared.UnknownRows); err != nil {
		return pipeReply{}, err
	}
	added, err := enrichedSchema(e.enricher, e.declared.Schema())
	if err != nil {
		return pipeReply{}, err
	}
	for _, field := range whole.Fields()[:whole.NumFields()-added.NumFields()] {
		plan.Kept = append(plan.Kept, meant.StoredColumns([]string{field.Name})...)
	}
	s.engines[request.Slot] = e
	return pipeReply{Value: plan}, nil
}

// resultSchema is that of the file which estimate would write.
func resultSchema(f *engineFlags, input *arrow.Schema) (*arrow.Schema, error) {
	enricher, err := f.open()
	if err != nil {
		return nil, err
	}
	return enrichedSchema(enricher, input)
}

func enrichedSchema(enricher *model.Enricher, input *arrow.Schema) (*arrow.Schema, error) {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, input)
	defer builder.Release()
	empty := builder.NewRecordBatch()
	defer empty.Release()
	enriched, _, err := enricher.Enrich(empty)
	if err != nil {
		return nil, err
	}
	defer enriched.Release()
	return enriched.Schema(), nil
}

// enrich answers an IPC stream of one batch with another.
func (e *pipeEngine) enrich(request pipeRequest) (pipeReply, error) {
	e.workers <- struct{}{}
	defer func() { <-e.workers }()
	batch, err := e.decode(request.body)
	if err != nil {
		return pipeReply{}, err
	}
	defer batch.Release()
	if request.Check {
		reading, err := e.enricher.Reading(batch.Schema())
		if err == nil {
			err = reading.Check(batch)
		}
		if err != nil {
			return pipeReply{}, err
		}
	}
	enriched, _, err := e.enricher.Enrich(batch)
	if err != nil {
		return pipeReply{}, err
	}
	defer enriched.Release()
	body, err := encodeBatch(enriched)
	return pipeReply{body: body}, err
}

func (e *pipeEngine) decode(stream []byte) (arrow.RecordBatch, error) {
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	sent, err := reader.Read()
	if err != nil {
		return nil, err
	}
	stored, err := plain.Batch(sent, e.sent, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	defer stored.Release()
	return e.declared.Apply(stored, 0)
}

// encodeBatch writes a batch as a file would hold it, without the schema's metadata, which the parent has.
func encodeBatch(batch arrow.RecordBatch) ([]byte, error) {
	const headerBytes = 16 << 10
	schema := plain.Schema(arrow.NewSchema(batch.Schema().Fields(), nil))
	batch, err := plain.Batch(batch, schema, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	size := plain.Size(batch, 0, int(batch.NumRows()))
	stream := bytes.NewBuffer(make([]byte, 0, size+size/8+headerBytes))
	writer := ipc.NewWriter(stream, ipc.WithSchema(schema))
	err = cmp.Or(writer.Write(batch), writer.Close())
	return stream.Bytes(), err
}
