package stream

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/schema"
)

func (r *rig) rangesInState() (n int) {
	var state struct {
		Seen map[string]map[string][][4]int64
	}
	r.check(json.Unmarshal(must(os.ReadFile(filepath.Join(r.dir, "_state.json"))), &state))
	for _, sources := range state.Seen {
		for set := range maps.Values(sources) {
			n += len(set)
		}
	}
	return n
}

func TestPublishingAgainIsAReplayUnlessLabelled(t *testing.T) {
	r := newRig(t)
	source := func(content, label string) string { return FileSource(sha256.Sum256([]byte(content)), label) }
	r.publish(source("x", ""), 0, 450, 100) // cut short
	r.serve()
	r.export()
	r.publish(source("x", ""), 0, 1000, 77)
	r.serve()
	if s := r.export(); s.Rows != 550 || s.Replays != 450 {
		t.Errorf("%+v", s)
	}
	r.publish(source("x", "again"), 0, 1000, 0)
	r.publish(source("y", ""), 0, 10, 0)
	r.serve()
	r.export()
	r.wantExported(r.dir, sequence(0, 1000), sequence(0, 1000), sequence(0, 10))
	if n := r.rangesInState(); n != 3 {
		t.Errorf("the state has %d ranges for three sources", n)
	}
}

func TestReplaySplitDifferentlyIsDropped(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.produce(r.in, 0, idMessage(0, 700), nil, idMessage(700, 701), idMessage(701, 20_000))
	group := r.serve().Group
	r.export()
	r.produce(r.in, 0, idMessage(20_000, 20_500))
	r.moveGroup(group, 2)
	options := r.serveOptions()
	options.MaxMessageBytes = 7000
	must(r.Serve(r.ctx, options, double))
	if s := r.export(); s.Rows != 500 || s.Replays != 19_300 {
		t.Errorf("%+v", s)
	}
	r.wantExported(r.dir, sequence(0, 20_500))
	if n := r.rangesInState(); n != 1 {
		t.Errorf("the state has %d ranges for one partition", n)
	}
}

func TestDeadLetterServedLaterIsNotAReplay(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.produce(r.in, 0, idMessage(0, 10), idMessage(10, 5000), idMessage(5000, 5010))
	options := r.serveOptions()
	options.MaxDecodedBytes = 10_000
	r.moveGroup(must(r.Serve(r.ctx, options, double)).Group, 0)
	r.serve()
	if s := r.export(); s.Replays != 20 {
		t.Errorf("%+v", s)
	}
	r.wantExported(r.dir, sequence(0, 5010))
}

func TestRecreatedTopicsAreNotReplays(t *testing.T) {
	r := newRig(t)
	for round := range int64(2) {
		r.createTopic(r.in, 1)
		r.produce(r.in, 0, idMessage(10*round, 10*round+10))
		r.serve()
		r.export()
		r.deleteTopic(r.in)
		r.deleteTopic(r.out)
	}
	r.wantExported(r.dir, sequence(0, 20))
}

func TestNewGroupOrMetadataStartsASibling(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	grid := func(from int64, id string) []byte {
		return encode([]arrow.RecordBatch{idBatch("id", from, from+10, map[string]string{"photoz.z_grid": id})})
	}
	r.produce(r.in, 0, grid(0, "old"), grid(10, "new"), grid(20, "old"))
	r.serve()
	options := r.serveOptions()
	options.Group = r.in
	must(r.Serve(r.ctx, options, double))
	r.check(os.Mkdir(r.dir+"-2", 0o700)) // someone else's
	r.export()
	for suffix, want := range map[string][]int64{
		"": slices.Concat(sequence(0, 10), sequence(20, 30)), "-2": nil, "-3": sequence(10, 20),
		"-4": slices.Concat(sequence(0, 10), sequence(20, 30)), "-5": sequence(10, 20),
	} {
		r.wantExported(r.dir+suffix, want)
	}
	r.awaitLog("sibling data set")
	for _, entry := range must(os.ReadDir(r.dir)) {
		if name := entry.Name(); entry.IsDir() || strings.HasPrefix(name, "_") == strings.HasSuffix(name, ".parquet") {
			t.Errorf("readers would trip over %s", name)
		}
	}
}

func TestNewModelStartsASibling(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.out, 1)
	ids := arrow.PrimitiveTypes.Int64
	s := arrow.NewSchema([]arrow.Field{{Name: "id", Type: ids}, {Name: "twice", Type: ids}, {Name: "photoz_model", Type: arrow.BinaryTypes.String}}, nil)
	// More models than there can be open files, and each comes back.
	const models = 6
	for id := range 2 * models {
		row := fmt.Sprintf(`[{"id": %d, "twice": %d, "photoz_model": "m%d"}]`, id, 2*id, id%models)
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, s, strings.NewReader(row))
		r.produce(r.out, 0, encode([]arrow.RecordBatch{must(batch, err)}))
	}
	r.export()
	r.wantExported(r.dir, []int64{0, models})
	for n := int64(1); n < models; n++ {
		r.wantExported(fmt.Sprint(r.dir, "-", n+1), []int64{n, n + models})
	}
}

func TestArrowFilesRollBySize(t *testing.T) {
	r := newRig(t)
	r.publish("a", 0, 50_000, 0)
	options := r.exportOptions()
	options.Topic, options.Format, options.FileBytes = r.in, FormatArrow, 100_000
	summary := must(r.Export(r.ctx, options))
	var ids []int64
	for _, path := range must(filepath.Glob(filepath.Join(r.dir, "*.arrow"))) {
		file := must(ipc.NewFileReader(bytes.NewReader(must(os.ReadFile(path)))))
		for i := range file.NumRecords() {
			ids = append(ids, must(file.RecordBatch(i)).Column(0).(*array.Int64).Int64Values()...)
		}
	}
	slices.Sort(ids)
	if summary.Files < 3 || !slices.Equal(ids, sequence(0, 50_000)) {
		t.Errorf("%d rows in %d files", len(ids), summary.Files)
	}
}

func TestExportGoesOnAfterBadMessages(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.out, 1)
	union := arrow.NewSchema([]arrow.Field{{Name: "u", Type: arrow.SparseUnionOf([]arrow.Field{{Name: "a", Type: arrow.PrimitiveTypes.Int8}}, []arrow.UnionTypeCode{0})}}, nil)
	unwritable, _, err := array.RecordFromJSON(memory.DefaultAllocator, union, strings.NewReader(`[{"u": [0, 1]}]`))
	r.check(err)
	r.produce(r.out, 0, encode([]arrow.RecordBatch{unwritable}), idMessage(0, 5), []byte("junk"), idMessage(5, 9))
	if s := r.export(); s.DeadLetters != 2 {
		t.Errorf("%+v", s)
	}
	r.wantExported(r.dir, sequence(0, 9))
}

func TestFolderIsGuarded(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.out, 1)
	r.createTopic(r.in, 1)
	r.produce(r.out, 0, idMessage(0, 5))
	stop := r.startExport()
	r.awaitExported(5) // by age alone
	refused := func(options ExportOptions, words ...string) {
		t.Helper()
		_, err := r.Export(r.ctx, options)
		r.wantError(err, words...)
	}
	refused(r.exportOptions(), "another export", r.dir)
	r.check(stop())

	other := r.exportOptions()
	other.Topic = r.in
	refused(other, "is the export of topic", r.out)
	path := filepath.Join(r.dir, "_state.json")
	for text, want := range map[string]string{`{"version": 3}`: "upgrade", `{"version": 1`: "damaged", `{"version": 1}`: "damaged"} {
		r.check(os.WriteFile(path, []byte(text), 0o600))
		refused(r.exportOptions(), path, want)
	}
	r.check(os.Remove(path))
	refused(r.exportOptions(), "no _state.json")
	r.wantExported(r.dir, sequence(0, 5))
}

// A commit has two gaps in which a process can die; this rebuilds the folder as each leaves it.
func TestCrashDuringACommit(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.out, 1)
	r.produce(r.out, 0, idMessage(0, 5))
	r.export()
	path := filepath.Join(r.dir, "_state.json")
	before := must(os.ReadFile(path))
	r.produce(r.out, 0, idMessage(5, 9))
	r.export()
	hide := func() {
		r.check(os.Rename(filepath.Join(r.dir, "part-00000002.parquet"), filepath.Join(r.dir, ".part-00000002.tmp")))
	}

	hide() // the state is saved, the file not yet named
	if s := r.export(); s.Rows != 0 {
		t.Errorf("%+v", s)
	}
	r.wantExported(r.dir, sequence(0, 9))

	hide() // the file is complete, the state not yet saved
	r.check(os.WriteFile(path, before, 0o600))
	if s := r.export(); s.Rows != 4 {
		t.Errorf("%+v", s)
	}
	r.wantExported(r.dir, sequence(0, 9))
	if hidden := must(filepath.Glob(filepath.Join(r.dir, ".*"))); hidden != nil {
		t.Errorf("left behind: %v", hidden)
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	const full = "/dev/full"
	if _, err := os.Stat(full); err != nil {
		t.Skip("this system has no " + full)
	}
	r := newRig(t)
	r.createTopic(r.out, 1)
	r.produce(r.out, 0, idMessage(0, 5))
	options := r.exportOptions()
	options.Drain, options.FileBytes = false, 1
	done := make(chan error)
	go func() {
		_, err := r.Export(r.ctx, options)
		done <- err
	}()
	r.awaitExported(5)
	r.check(os.Symlink(full, filepath.Join(r.dir, ".part-00000002.tmp")))
	r.produce(r.out, 0, idMessage(5, 9))
	r.wantError(<-done, r.dir, syscall.ENOSPC.Error(), "No row is lost")
	r.wantExported(r.dir, sequence(0, 5))
	r.export()
	r.wantExported(r.dir, sequence(0, 9))
}

func TestRowsMadeWithOtherSettingsAreNotReplays(t *testing.T) {
	r := newRig(t)
	for _, settings := range []string{"", "{}", `{"zero_point":{"g":0.05}}`, `{"zero_point":{"g":0.05}}`} {
		metadata := map[string]string{}
		if settings != "" {
			metadata["photoz.settings"] = settings
		}
		p := must(r.NewPublisher(r.ctx, PublishOptions{Topic: r.in, Partitions: 1}))
		must(p.Publish(r.ctx, "a", batchesOf(idBatch("id", 0, 10, metadata))))
	}
	r.serve()
	if s := r.export(); s.Replays != 20 || len(s.Dirs) != 2 {
		t.Errorf("%+v", s)
	}
	r.wantExported(r.dir, sequence(0, 10))
	r.wantExported(r.dir+"-2", sequence(0, 10))
}

func TestStateDoesNotGrowBehindAChainedServe(t *testing.T) {
	r := newRig(t)
	first := r.in + ".first"
	r.createTopic(first, 1)
	var values [][]byte
	for id := range int64(3000) {
		values = append(values, idMessage(id, id+1))
	}
	r.produce(first, 0, values...)
	options := r.serveOptions()
	options.In, options.Out = first, r.in
	must(r.Serve(r.ctx, options, func(in arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
		in.Retain()
		return in, schema.Counts{}, nil
	}))
	options = r.serveOptions()
	options.MaxMessageBytes = 10_000
	must(r.Serve(r.ctx, options, double))
	r.export()
	r.wantExported(r.dir, sequence(0, 3000))
	if n := r.rangesInState(); n != 1 {
		t.Errorf("the state has %d ranges for one partition", n)
	}
}

func TestARestoredOlderStateIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		column string
		remove []string
	}{
		"a later file":                 {"id", []string{"_files.json"}},
		"a later file, moved away":     {"id", []string{"part-00000002.parquet"}},
		"a later sibling":              {"other", []string{"_files.json"}},
		"a later sibling, all emptied": {"other", []string{"part-00000001.parquet", "../release-2/part-00000001.parquet"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.createTopic(r.out, 1)
			r.produce(r.out, 0, idMessage(0, 5))
			r.export()
			path := filepath.Join(r.dir, "_state.json")
			older := must(os.ReadFile(path))
			r.produce(r.out, 0, encode([]arrow.RecordBatch{idBatch(c.column, 5, 9, nil)}))
			r.export()
			newest := must(os.ReadFile(path))
			for _, name := range c.remove {
				r.check(os.Remove(filepath.Join(r.dir, name)))
			}
			r.check(os.WriteFile(path, older, 0o600))
			r.wantKind(r.exportError(), ErrStaleState, path, "Put back the newest")
			r.check(os.WriteFile(path, newest, 0o600))
			if s := r.export(); s.Rows != 0 {
				t.Errorf("%+v", s)
			}
		})
	}
}

func TestANewExportPassesOverTheSiblingsOfAnOldOne(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.out, 1)
	r.produce(r.out, 0, idMessage(0, 5), encode([]arrow.RecordBatch{idBatch("other", 5, 9, nil)}))
	r.export()
	r.check(os.RemoveAll(r.dir))
	r.export()
	r.export()
	r.wantExported(r.dir+"-3", sequence(5, 9))
}
