//go:build unix

package endtoend

import (
	"flag"
	"fmt"
	"hash/maphash"
	"iter"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/arrowtest"
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the catalogue and of the faults")
	servers  = flag.Int("servers", 2, "serve processes")
	kills    = flag.Int("kills", 4, "SIGKILLs of serve and export, in turn")
	restarts = flag.Int("restarts", 1, "restarts of the broker")
	session  = flag.Duration("session", 1500*time.Millisecond, "the group's session timeout")
)

// chaos is the processes under test.
type chaos struct {
	*site
	random   *rand.Rand
	servers  []*process
	exporter *process
}

// Each fault strikes while a new piece of the catalogue is passing through.
func TestExportEqualsEstimateDespiteFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes several session timeouts")
	}
	c := &chaos{site: newSite(t), random: rand.New(rand.NewPCG(*seed, 0))}
	c.createTopics("photometry", "redshifts")
	for range *servers {
		c.servers = append(c.servers, c.startServe())
	}
	c.exporter = c.startExport()

	faults := append(slices.Repeat([]func(){c.restartBroker}, *restarts), c.freezeServe)
	for i := range *kills {
		faults = append(faults, []func(){c.killServe, c.killExport}[i%2])
	}
	c.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	var pieces []any
	for i, fault := range faults {
		piece, size := fmt.Sprintf("piece%d.parquet", i), share(i, len(faults))
		c.run("simulate", "--survey", "sdss", "--rows", size, "--seed", c.random.Uint64(), "-o", piece)
		pieces = append(pieces, piece)

		served := c.messagesIn("redshifts")
		finishSending := []func(string) func(){c.publishTwice, c.produce}[i%2](piece)
		c.await("serve to work", func() bool { return c.messagesIn("redshifts") > served })
		time.Sleep(time.Duration(c.random.IntN(size)) * time.Microsecond)
		fault()
		finishSending()
	}

	for _, p := range append(c.servers, c.exporter) {
		p.stop()
	}
	c.startServe("--drain").wait()
	c.startExport("--drain").wait()
	c.run("estimate", append(pieces, "--model", *model, "-o", "reference.parquet")...)
	c.compare("release", "reference.parquet")
	c.wantNothingSetAside()
	t.Logf("%d rows and %d faults; %d messages in, %d out", *rows, len(faults), c.messagesIn("photometry"), c.messagesIn("redshifts"))
}

// share returns the rows of one of n pieces.
func share(i, n int) int { return (i+1)**rows/n - i**rows/n }

func (s *site) wantNothingSetAside() {
	if dead, siblings := s.messagesIn("redshifts.dead"), must(filepath.Glob(filepath.Join(s.dir, "release-*"))); dead > 0 || siblings != nil {
		s.Errorf("%d dead letters, and the sibling data sets %v", dead, siblings)
	}
}

// Every server splits its output differently, so replays never match what they repeat.
func (c *chaos) startServe(more ...any) *process {
	return c.start("serve", append(more, "--model", *model, "--in", "photometry", "--out", "redshifts",
		"--session-timeout", *session, "--max-message-bytes", 100_000+c.random.IntN(900_000))...)
}

// Small files make it likely that a kill falls within a commit.
func (c *chaos) startExport(more ...any) *process {
	return c.start("export", append(more, "--topic", "redshifts", "-o", "release", "--file-bytes", 1+c.random.IntN(4<<20), "--file-age", "300ms")...)
}

func (c *chaos) killServe() {
	i := c.random.IntN(len(c.servers))
	c.servers[i].kill()
	c.servers[i] = c.startServe()
}

func (c *chaos) killExport() {
	c.exporter.kill()
	c.exporter = c.startExport()
}

// freezeServe leaves a member that wakes to find its partitions handed on.
func (c *chaos) freezeServe() {
	frozen := c.servers[c.random.IntN(len(c.servers))]
	frozen.signal(syscall.SIGSTOP)
	time.Sleep(2 * *session)
	frozen.signal(syscall.SIGCONT)
}

// publishTwice kills a first publish part of the way, and starts a second.
func (c *chaos) publishTwice(piece string) (finish func()) {
	publish := func() *process {
		return c.start("publish", piece, "--topic", "photometry", "--message-rows", 100+c.random.IntN(3000), "--connect-timeout", patience)
	}
	before := c.messagesIn("photometry")
	first := publish()
	c.await("publish to start", func() bool { return c.messagesIn("photometry") > before })
	_ = first.cmd.Process.Kill() // it may have finished
	second := publish()
	return func() { second.wait() }
}

// produce sends a piece as another program would, without headers.
func (c *chaos) produce(piece string) (finish func()) {
	var records []*kgo.Record
	for batch := range c.read(piece) {
		for start := int64(0); start < batch.NumRows(); {
			size := min(1+c.random.Int64N(2000), batch.NumRows()-start)
			slice := batch.NewSlice(start, start+size)
			records = append(records, &kgo.Record{Topic: "photometry", Value: arrowtest.Stream(c, []arrow.RecordBatch{slice})})
			slice.Release()
			start += size
		}
	}
	// Its retries would be new rows, so it finishes before the fault.
	must(0, c.client.ProduceSync(c.Context(), records...).FirstErr())
	return func() {}
}

// read lends each batch of a file or folder.
func (s *site) read(name string) iter.Seq[arrow.RecordBatch] {
	return func(yield func(arrow.RecordBatch) bool) {
		source := must(catalog.Open([]string{filepath.Join(s.dir, name)}, catalog.Options{}))
		defer source.Close()
		for batch, err := range source.Batches(nil) {
			more := yield(must(batch, err))
			batch.Release()
			if !more {
				return
			}
		}
	}
}

// compare checks that two catalogues have the same rows, bit for bit, in any order.
func (s *site) compare(name, reference string) {
	seed := maphash.MakeSeed()
	got, want := s.hashRows(name, seed), s.hashRows(reference, seed)
	var lost, extra int
	for len(got) > 0 && len(want) > 0 {
		switch {
		case got[0] < want[0]:
			got, extra = got[1:], extra+1
		case got[0] > want[0]:
			want, lost = want[1:], lost+1
		default:
			got, want = got[1:], want[1:]
		}
	}
	if lost, extra = lost+len(want), extra+len(got); lost+extra > 0 {
		s.Errorf("%s lacks %d rows of %s, and has %d too many", name, lost, reference, extra)
	}
}

func (s *site) hashRows(name string, seed maphash.Seed) (hashes []uint64) {
	var text []byte
	for batch := range s.read(name) {
		for row := range int(batch.NumRows()) {
			text = text[:0]
			for _, column := range batch.Columns() {
				text = appendValue(text, column, row)
			}
			hashes = append(hashes, maphash.Bytes(seed, text))
		}
	}
	if len(hashes) != *rows {
		s.Errorf("%s has %d rows, want %d", name, len(hashes), *rows)
	}
	slices.Sort(hashes)
	return hashes
}

func appendValue(text []byte, column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return append(text, "null"...)
	}
	if list, ok := column.(*array.List); ok {
		start, end := list.ValueOffsets(row)
		for i := start; i < end; i++ {
			text = appendValue(text, list.ListValues(), int(i))
		}
		return text
	}
	if fixed, ok := column.DataType().(arrow.FixedWidthDataType); ok && fixed.BitWidth() >= 8 {
		return append(text, column.Data().Buffers()[1].Bytes()[(column.Data().Offset()+row)*fixed.Bytes():][:fixed.Bytes()]...)
	}
	return append(text, column.ValueStr(row)...)
}
