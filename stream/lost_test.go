package stream

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
)

func (r *rig) serveSkippingLost() {
	options := r.serveOptions()
	options.SkipLost = true
	must(r.Serve(r.ctx, options, double))
}

func (r *rig) exportSkippingLost() {
	options := r.exportOptions()
	options.SkipLost = true
	must(r.Export(r.ctx, options))
}

func TestExpiryIsAnErrorWithoutAStoredOffset(t *testing.T) {
	for name, forget := range map[string]func(r *rig, group string){
		"the partition was empty": func(*rig, string) {},
		"the group has expired":   (*rig).forgetGroup,
		"the output has expired too": func(r *rig, group string) {
			r.forgetGroup(group)
			r.expire(r.out, 0, -1)
		},
		"an earlier release ran": func(r *rig, group string) {
			r.forgetGroup(group)
			r.deleteTopic(r.out + ".progress")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.createTopic(r.in, 2)
			r.produce(r.in, 0, idMessage(0, 1))
			group := r.serve().Group
			r.export()
			r.produce(r.in, 1, idMessage(1, 2), idMessage(2, 3))
			r.expire(r.in, 1, -1)
			forget(r, group)
			for range 2 {
				r.wantKind(r.serveError(), ErrLost, "partition 1", "offsets 0 to 1 were deleted", "--skip-lost")
			}
			r.serveSkippingLost()
			r.produce(r.in, 1, idMessage(3, 4))
			r.serve()
			r.export()
			r.wantExported(r.dir, []int64{0, 3})
		})
	}
}

func TestExpiryOfServedMessagesIsNoError(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.produce(r.in, 0, idMessage(0, 1), idMessage(1, 2))
	group := r.serve().Group
	r.export()
	r.forgetGroup(group)
	r.expire(r.in, 0, -1)
	r.expire(r.out, 0, -1)
	r.produce(r.in, 0, idMessage(2, 3))
	r.serve()
	r.export()
	r.wantExported(r.dir, sequence(0, 3))
}

func TestANewPipelineStartsAtTheOldestMessage(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.produce(r.in, 0, idMessage(0, 1), idMessage(1, 2))
	r.expire(r.in, 0, 1)
	r.serve()
	// So does a new group beside an old one, and a new export.
	r.expire(r.out, 0, -1)
	options := r.serveOptions()
	options.Group = r.in
	must(r.Serve(r.ctx, options, double))
	r.export()
	r.wantExported(r.dir, []int64{1})
	if n := strings.Count(r.logs.String(), "older messages are gone"); n != 3 {
		t.Errorf("the log says %d times that messages are gone, want 3", n)
	}
}

func TestExportNoticesExpiryInAPartitionThatWasEmpty(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.out, 2)
	r.export()
	r.produce(r.out, 0, idMessage(0, 1))
	r.produce(r.out, 1, idMessage(1, 2), idMessage(2, 3))
	r.expire(r.out, 1, -1)
	for range 2 {
		r.wantKind(r.exportError(), ErrLost, "partition 1", "offsets 0 to 1 were deleted", "--skip-lost")
	}
	r.exportSkippingLost()
	r.export()
	r.wantExported(r.dir, []int64{0})
}

func TestRecreatedOutputWithRowsThatWereNotExported(t *testing.T) {
	r := newRig(t)
	r.publish("a", 0, 10, 3)
	r.serve()
	r.export()
	r.publish("b", 10, 20, 3)
	r.serve()
	r.deleteTopic(r.out)
	r.createTopic(r.out, 3)
	r.wantKind(r.exportError(), ErrLost, "created again", "were not exported", "--skip-lost")
	r.publish("c", 20, 30, 3)
	r.serve()
	r.wantKind(r.exportError(), ErrLost, "were not exported")
	r.exportSkippingLost()
	if s := r.serve(); s.Rows != 0 {
		t.Errorf("served again: %+v", s)
	}
	r.wantExported(r.dir, sequence(0, 30))
}

func TestRecreatedTopicOfAnotherProducerIsAnError(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.out, 1)
	r.produce(r.out, 0, idMessage(0, 1))
	r.export()
	r.deleteTopic(r.out)
	r.createTopic(r.out, 1)
	r.produce(r.out, 0, idMessage(1, 2))
	r.wantKind(r.exportError(), ErrLost, "created again", "--skip-lost")
	r.exportSkippingLost()
	r.wantExported(r.dir, sequence(0, 2))
}

func TestServeNeedsNoRightToTheProgressTopic(t *testing.T) {
	r := newEmbeddedRig(t, "")
	r.embedded.Fault(kfake.Fault{Topic: r.out + ".progress", Err: kerr.TopicAuthorizationFailed, Count: -1})
	r.createTopic(r.in, 1)
	r.produce(r.in, 0, idMessage(0, 1), idMessage(1, 2))
	r.expire(r.in, 0, 1)
	group := r.serve().Group
	r.awaitLog("without the progress topic")
	r.produce(r.in, 0, idMessage(2, 3))
	r.expire(r.in, 0, -1)
	r.forgetGroup(group)
	r.wantKind(r.serveError(), ErrLost)
}

// The format is stored, so this spells it out.
func TestCheckpointFormat(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.produce(r.in, 0, idMessage(0, 1), idMessage(1, 2))
	group := r.serve().Group
	messages := r.consume(r.out + ".progress")
	want := `{"version":1,"group":"` + group + `","input":"` + r.in + `","input_id":"` + r.topic(r.in).ID.String() +
		`","output_id":"` + r.topic(r.out).ID.String() + `","part":"0","next":{"0":2},"written":{"0":1}}`
	if got := string(messages[len(messages)-1].Value); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
