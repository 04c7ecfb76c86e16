//go:build unix

package endtoend

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var (
	apache     = flag.Bool("apache", false, "start Apache Kafka with scripts/kafka.sh instead of the embedded broker")
	rows       = flag.Int("rows", 60_000, "rows in all")
	partitions = flag.Int("partitions", 4, "partitions of each topic")
	model      = flag.String("model", "sdss", "a model for the sdss preset: a name or an absolute path")
)

// patience bounds every wait, so that a fault fails the test instead of hanging it.
const patience = 5 * time.Minute

// site is a broker and a folder in which to run photoz.
type site struct {
	testing.TB
	binary, dir, address string
	broker               *process // nil for Apache Kafka
	client               *kgo.Client
	started              int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSiteWithoutBroker(tb testing.TB) *site {
	s := &site{TB: tb, dir: tb.TempDir(), binary: os.Getenv("TEST_PHOTOZ_BINARY")}
	if _, err := os.Stat(s.binary); err != nil {
		s.binary = filepath.Join(s.dir, "photoz")
		s.execute(exec.Command("go", "build", "-o", s.binary, "../../cmd/photoz"))
	}
	return s
}

func newSite(tb testing.TB) *site {
	s := newSiteWithoutBroker(tb)
	s.address = fmt.Sprint("127.0.0.1:", freePort())
	if *apache {
		s.Cleanup(func() { s.script("stop") })
		s.script("start")
	} else {
		s.startBroker()
	}
	s.client = s.newClient()
	return s
}

// freePort returns a port that is free, as is the next. It lies below the
// ports of outgoing connections, which could take it during a restart.
func freePort() int {
	free := func(port int) bool {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && listener.Close() == nil
	}
	for port := 20_000 + 2*(os.Getpid()%4000); port < 30_000; port += 2 {
		if free(port) && free(port+1) {
			return port
		}
	}
	panic("no free port")
}

func (s *site) execute(cmd *exec.Cmd) string {
	s.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (s *site) script(action string) string {
	cmd := exec.Command("../../scripts/kafka.sh", action)
	_, port, _ := strings.Cut(s.address, ":")
	cmd.Env = append(os.Environ(), "KAFKA_PORT="+port)
	return s.execute(cmd)
}

func (s *site) brokerPID() int {
	if *apache {
		return must(strconv.Atoi(s.script("pid")))
	}
	return s.broker.cmd.Process.Pid
}

func (s *site) startBroker() {
	s.broker = s.start("broker", "--listen", s.address, "--data", "broker")
	s.await("the broker", func() bool { return strings.Contains(s.broker.log(), "listening") })
}

func (s *site) restartBroker() {
	if *apache {
		s.script("restart")
		return
	}
	s.broker.stop()
	s.startBroker()
}

func (s *site) newClient(options ...kgo.Opt) *kgo.Client {
	client := must(kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(s.address), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MetadataMinAge(50 * time.Millisecond), kgo.UnknownTopicRetries(-1),
	}, options...)...))
	s.Cleanup(client.Close)
	return client
}

func (s *site) createTopics(names ...string) {
	for _, name := range names {
		request := &kmsg.CreateTopicsRequest{TimeoutMillis: 60_000, Topics: []kmsg.CreateTopicsRequestTopic{
			{Topic: name, NumPartitions: int32(*partitions), ReplicationFactor: -1},
		}}
		must(0, kerr.ErrorForCode(must(request.RequestWith(s.Context(), s.client)).Topics[0].ErrorCode))
	}
}

// messagesIn counts the messages of a topic, waiting out a restart of the broker.
func (s *site) messagesIn(name string) (total int64) {
	topic := kmsg.ListOffsetsRequestTopic{Topic: name}
	for p := range int32(*partitions) {
		topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p, CurrentLeaderEpoch: -1, Timestamp: -1})
	}
	s.await("the offsets of "+name, func() bool {
		response, err := (&kmsg.ListOffsetsRequest{ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{topic}}).RequestWith(s.Context(), s.client)
		if err != nil || len(response.Topics) == 0 {
			return false
		}
		total = 0
		for _, p := range response.Topics[0].Partitions {
			total += p.Offset
		}
		return !slices.ContainsFunc(response.Topics[0].Partitions, func(p kmsg.ListOffsetsResponseTopicPartition) bool { return p.ErrorCode != 0 })
	})
	return total
}

func (s *site) await(what string, done func() bool) {
	s.Helper()
	for began := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > patience {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// process is one run of photoz.
type process struct {
	*site
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// start takes arguments of any type, and gives Kafka's commands the broker.
func (s *site) start(command string, arguments ...any) *process {
	words := []string{command}
	for _, argument := range arguments {
		words = append(words, fmt.Sprint(argument))
	}
	s.started++
	// The context ends just before the clean-up, and takes the process with it.
	p := &process{site: s, cmd: exec.CommandContext(s.Context(), s.binary, words...), exited: make(chan struct{})}
	p.logPath = filepath.Join(s.dir, command+strconv.Itoa(s.started)+".log")
	log := must(os.Create(p.logPath))
	defer log.Close()
	p.cmd.Dir, p.cmd.Stderr, p.cmd.Env = s.dir, log, append(os.Environ(), "PHOTOZ_BROKERS="+s.address)
	must(0, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()
	}()
	s.Cleanup(func() { <-p.exited })
	return p
}

func (s *site) run(command string, arguments ...any) *process {
	s.Helper()
	return s.start(command, arguments...).wait()
}

func (p *process) log() string { return string(must(os.ReadFile(p.logPath))) }

// wait fails the test unless the process exits with status 0.
func (p *process) wait() *process {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.Context(), patience)
	defer cancel()
	select {
	case <-p.exited:
		if p.cmd.ProcessState.Success() {
			return p
		}
		p.Fatalf("%s: %s\n%s", p.cmd, p.cmd.ProcessState, p.log())
	case <-ctx.Done():
		p.Fatalf("%s does not end\n%s", p.cmd, p.log())
	}
	return nil
}

// signal fails the test if the process has already ended.
func (p *process) signal(signal syscall.Signal) {
	p.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.Fatalf("%s ended by itself\n%s", p.cmd, p.log())
	}
}

func (p *process) kill() {
	p.Helper()
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) stop() *process {
	p.Helper()
	// Before its first line, it may not yet be listening for signals.
	p.await("the first log line", func() bool { return p.log() != "" })
	p.signal(syscall.SIGTERM)
	return p.wait()
}
