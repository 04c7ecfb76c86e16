// Package broker runs a one-node Kafka broker inside the process, for trials
// and tests. It has no replication and no access control.
package broker

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/twmb/franz-go/pkg/kfake"
)

// Broker is a running broker. The embedded cluster lets tests inject faults.
type Broker struct {
	*kfake.Cluster
	lock *flock.Flock
}

// Start listens on the address; port 0 picks a free one. Topics and offsets
// are kept in dataDir, or in memory if that is empty.
func Start(address, dataDir string, extra ...kfake.Opt) (*Broker, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("the broker cannot listen on %s; choose another address with --listen: %w", address, err)
	}
	options := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.DefaultNumPartitions(1), // as Apache Kafka
		kfake.GroupMinSessionTimeout(time.Second),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return listener, nil }),
	}
	b := new(Broker)
	if dataDir != "" {
		options = append(options, kfake.DataDir(dataDir))
		err = b.claim(dataDir)
	}
	if err == nil {
		b.Cluster, err = kfake.NewCluster(append(options, extra...)...)
	}
	if err != nil {
		_ = listener.Close()
		b.unlock()
		return nil, fmt.Errorf("starting the broker: %w", err)
	}
	return b, nil
}

func (b *Broker) claim(dataDir string) error {
	if err := os.MkdirAll(dataDir, 0o750); err != nil {
		return err
	}
	b.lock = flock.New(filepath.Join(dataDir, "_lock"))
	locked, err := b.lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another broker is using %s: stop it, or choose another folder", dataDir)
	}
	return err
}

// Address returns the HOST:PORT that clients connect to.
func (b *Broker) Address() string { return b.ListenAddrs()[0] }

// Close stops the broker, after saving its data if it has a folder.
func (b *Broker) Close() {
	b.Cluster.Close()
	b.unlock()
}

func (b *Broker) unlock() {
	if b.lock != nil {
		_ = b.lock.Close()
	}
}
