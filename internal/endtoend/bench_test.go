//go:build unix

package endtoend

import (
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/photoz/photoz/internal/arrowtest"
)

// These benchmarks measure whole processes, once: run them with -benchtime 1x.

func (p *process) cpu() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// peakMB is never below this process's own peak at the time, so the
// benchmarks that report it come first and hold no data.
func (p *process) peakMB() float64 {
	peak := float64(p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak / 1e6
	}
	return peak * 1024 / 1e6
}

func (s *site) startServe(name string, more ...any) *process {
	return s.start("serve", append(more, "--model", *model, "--in", name, "--out", name+".out")...)
}

// BenchmarkBacklog gives the CPU time and memory of each command on -rows rows.
func BenchmarkBacklog(b *testing.B) {
	s := newSite(b)
	s.run("simulate", "--survey", "sdss", "--rows", *rows, "-o", "mock.parquet")
	processes := map[string]*process{
		"estimate": s.run("estimate", "mock.parquet", "--model", *model, "-o", "estimate.parquet"),
		"publish":  s.run("publish", "mock.parquet", "--topic", "in", "--partitions", *partitions),
		"serve":    s.startServe("in", "--drain").wait(),
		"export":   s.run("export", "--topic", "in.out", "-o", "release", "--drain"),
	}
	for name, p := range processes {
		b.ReportMetric(float64(p.cpu().Nanoseconds())/float64(*rows), name+"-cpu-ns/row")
		b.ReportMetric(p.peakMB(), name+"-MB")
	}
	b.ReportMetric(float64(processes["serve"].cpu())/float64(processes["estimate"].cpu()), "serve/estimate")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStall gives the memory of serve and export when the broker freezes
// in the middle of a backlog.
func BenchmarkStall(b *testing.B) {
	const stall = 10 * time.Second
	s := newSite(b)
	s.run("simulate", "--survey", "sdss", "--rows", *rows, "-o", "mock.parquet")
	s.run("publish", "mock.parquet", "--topic", "in", "--partitions", *partitions)
	s.createTopics("in.out")
	serve, export := s.startServe("in"), s.start("export", "--topic", "in.out", "-o", "release")
	s.await("serve to work", func() bool { return s.messagesIn("in.out") > 0 })
	must(0, syscall.Kill(s.brokerPID(), syscall.SIGSTOP))
	time.Sleep(stall)
	must(0, syscall.Kill(s.brokerPID(), syscall.SIGCONT))
	b.ReportMetric(serve.stop().peakMB(), "serve-MB")
	b.ReportMetric(export.stop().peakMB(), "export-MB")
	b.ReportMetric(0, "ns/op")
}

// messages returns n messages of so many rows, repeating a small catalogue.
func (s *site) messages(topic string, n int, size int64) (records []*kgo.Record) {
	s.run("simulate", "--survey", "sdss", "--rows", 20_000, "-o", "small.parquet")
	for batch := range s.read("small.parquet") {
		for start := int64(0); start+size <= batch.NumRows() && len(records) < n; start += size {
			slice := batch.NewSlice(start, start+size)
			records = append(records, &kgo.Record{Topic: topic, Value: arrowtest.Stream(s, []arrow.RecordBatch{slice})})
			slice.Release()
		}
	}
	for i := 0; len(records) < n; i++ {
		records = append(records, &kgo.Record{Topic: topic, Value: records[i].Value})
	}
	return records
}

// drainRate gives the messages a second of a serve process, its start
// included, by the clock and by its CPU time.
func (s *site) drainRate(n int, size int64) (wall, cpu float64) {
	s.createTopics("backlog")
	must(0, s.client.ProduceSync(s.Context(), s.messages("backlog", n, size)...).FirstErr())
	began := time.Now()
	serve := s.startServe("backlog", "--drain").wait()
	return float64(n) / time.Since(began).Seconds(), float64(n) / serve.cpu().Seconds()
}

func BenchmarkOneRowMessages(b *testing.B) {
	wall, cpu := newSite(b).drainRate(200_000, 1)
	b.ReportMetric(wall, "messages/s")
	b.ReportMetric(cpu, "messages/cpu-s")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkLatency times 1,000-row messages from a producer's send to a
// consumer's receipt, at half the rate at which serve drains a backlog.
func BenchmarkLatency(b *testing.B) {
	const n, warmUp, size = 3000, 300, 1000
	s := newSite(b)
	full, _ := s.drainRate(n, size)
	rate := full / 2
	s.createTopics("live", "live.out")
	consumer := s.newClient(kgo.ConsumeTopics("live.out"))
	serve := s.startServe("live")
	s.await("serve to join", func() bool { return strings.Contains(serve.log(), "joined") })

	records, sent := s.messages("live", n, size), make([]time.Time, n)
	began := time.Now()
	for i, record := range records {
		// Latency counts from when a message was due, so a late producer cannot hide it.
		sent[i] = began.Add(time.Duration(float64(i) / rate * float64(time.Second)))
		record.Partition = int32(i % *partitions)
	}
	producer := s.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	go func() {
		for i, record := range records {
			time.Sleep(time.Until(sent[i]))
			producer.Produce(s.Context(), record, nil)
		}
	}()
	latencies := s.receive(consumer, sent, size)[warmUp:]
	serve.stop()
	slices.Sort(latencies)
	b.ReportMetric(rate*size, "rows/s")
	b.ReportMetric(latencies[len(latencies)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(latencies[len(latencies)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(0, "ns/op")
}

// receive returns, for each input message, the time until its last row came out.
func (s *site) receive(consumer *kgo.Client, sent []time.Time, size int) []time.Duration {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	latencies := make([]time.Duration, len(sent))
	for slices.Contains(latencies, 0) {
		records := consumer.PollFetches(ctx).Records()
		must(0, ctx.Err())
		for _, record := range records {
			var runs [][3]int
			header := slices.IndexFunc(record.Headers, func(h kgo.RecordHeader) bool { return h.Key == "photoz.rows" })
			must(0, json.Unmarshal(record.Headers[header].Value, &runs))
			for _, run := range runs {
				if i := run[0]**partitions + int(record.Partition); run[1]+run[2] == size {
					latencies[i] = time.Since(sent[i])
				}
			}
		}
	}
	return latencies
}
