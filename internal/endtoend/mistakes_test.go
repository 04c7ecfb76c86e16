//go:build unix

package endtoend

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// operator runs the pipeline by hand, gets it wrong, and does what the errors say.
type operator struct{ *chaos }

// Each mistake is made with a new piece of the catalogue. It must end in an error that gives the
// cure, and the export must then have every row so far, once.
func TestExportEqualsEstimateDespiteMistakes(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs about a hundred processes")
	}
	o := operator{&chaos{site: newSite(t), random: rand.New(rand.NewPCG(*seed, 1))}}
	o.createTopics("photometry", "redshifts")
	o.drain()
	mistakes := []func(piece string){
		o.letInputExpire, o.letInputAndGroupExpire, o.letOutputExpire, o.recreateOutput,
		o.nameWrongColumns, o.nameWrongUnit, o.cutFile, o.restoreOldState,
	}
	o.random.Shuffle(len(mistakes), func(i, j int) { mistakes[i], mistakes[j] = mistakes[j], mistakes[i] })
	var pieces []any
	for i, mistake := range mistakes {
		piece := fmt.Sprintf("piece%d.arrows", i)
		o.run("simulate", "--survey", "sdss", "--rows", share(i, len(mistakes)), "--seed", o.random.Uint64(), "-o", piece)
		pieces = append(pieces, piece)
		mistake(piece)
		if o.random.IntN(2) == 0 {
			o.crash([]func(...any) *process{o.startServe, o.startExport}[o.random.IntN(2)]())
		}
		o.drain()
	}
	o.run("estimate", append(pieces, "--model", *model, "-o", "reference.parquet")...)
	o.compare("release", "reference.parquet")
	o.wantNothingSetAside()
}

func (o operator) publish(piece string) {
	o.run("publish", piece, "--topic", "photometry", "--message-rows", 100+o.random.IntN(3000))
}

func (o operator) drain() {
	o.startServe("--drain").wait()
	o.startExport("--drain").wait()
}

func (o operator) crash(p *process) {
	o.await("the first log line", func() bool { return p.log() != "" })
	time.Sleep(time.Duration(o.random.IntN(50)) * time.Millisecond)
	p.kill()
}

// refused runs a command twice, since a restart must not get past a mistake.
func (o operator) refused(start func(...any) *process, advice string, flags ...any) {
	o.Helper()
	for range 2 {
		p := start(slices.Concat(flags, []any{"--drain"})...)
		p.wantFailure(advice)
	}
}

func (p *process) wantFailure(advice string) {
	p.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
	}
	if p.cmd.ProcessState.ExitCode() != 1 || !strings.Contains(p.log(), advice) {
		p.Fatalf("%s: %s, want a failure that says %q\n%s", p.cmd, p.cmd.ProcessState, advice, p.log())
	}
}

func (o operator) expire(name string) {
	topic := kmsg.DeleteRecordsRequestTopic{Topic: name}
	for p := range int32(*partitions) {
		topic.Partitions = append(topic.Partitions, kmsg.DeleteRecordsRequestTopicPartition{Partition: p, Offset: -1})
	}
	request := &kmsg.DeleteRecordsRequest{TimeoutMillis: 60_000, Topics: []kmsg.DeleteRecordsRequestTopic{topic}}
	for _, p := range must(request.RequestWith(o.Context(), o.newClient())).Topics[0].Partitions {
		must(0, kerr.ErrorForCode(p.ErrorCode))
	}
}

func (o operator) letInputExpire(piece string) {
	o.publish(piece)
	o.expire("photometry")
	o.refused(o.startServe, "--skip-lost")
	o.startServe("--drain", "--skip-lost").wait()
	o.publish(piece)
}

func (o operator) letInputAndGroupExpire(piece string) {
	o.await("the group to go", func() bool {
		request := &kmsg.DeleteGroupsRequest{Groups: []string{"photoz:photometry:redshifts"}}
		return must(request.RequestWith(o.Context(), o.client)).Groups[0].ErrorCode == 0
	})
	o.letInputExpire(piece)
}

func (o operator) letOutputExpire(piece string) {
	o.publish(piece)
	o.startServe("--drain").wait()
	o.expire("redshifts")
	o.refused(o.startExport, "--skip-lost")
	o.startExport("--drain", "--skip-lost").wait()
	o.publish(piece)
}

func (o operator) recreateOutput(piece string) {
	o.publish(piece)
	o.startServe("--drain").wait()
	name := "redshifts"
	request := &kmsg.DeleteTopicsRequest{TimeoutMillis: 60_000, TopicNames: []string{name}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}}
	must(0, kerr.ErrorForCode(must(request.RequestWith(o.Context(), o.client)).Topics[0].ErrorCode))
	o.createTopics(name)
	o.client = o.newClient()
	o.messagesIn(name) // until the broker knows it
	o.refused(o.startExport, "--skip-lost")
	o.startExport("--drain", "--skip-lost").wait()
}

func (o operator) nameWrongColumns(piece string) {
	o.publish(piece)
	o.refused(o.startServe, "--skip-bad", "--columns", "psf_{band}")
}

func (o operator) nameWrongUnit(piece string) {
	o.publish(piece)
	o.refused(o.startServe, "--unit", "--columns", "mag_{band}", "--error-columns", "mag_err_{band}", "--unit", "nJy")
}

func (o operator) cutFile(piece string) {
	whole := must(os.ReadFile(filepath.Join(o.dir, piece)))
	must(0, os.WriteFile(filepath.Join(o.dir, "cut.arrows"), whole[:len(whole)-100-o.random.IntN(1000)], 0o600))
	o.start("publish", "cut.arrows", "--topic", "photometry").wantFailure("cut.arrows")
	o.publish(piece)
}

func (o operator) restoreOldState(piece string) {
	path := filepath.Join(o.dir, "release", "_state.json")
	older := must(os.ReadFile(path))
	o.publish(piece)
	o.drain()
	newest := must(os.ReadFile(path))
	must(0, os.WriteFile(path, older, 0o600))
	o.refused(o.startExport, "Put back the newest _state.json")
	must(0, os.WriteFile(path, newest, 0o600))
}
