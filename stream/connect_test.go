package stream

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/broker"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/stream/internal/kafka"
)

func startBroker(t *testing.T, options ...kfake.Opt) []string {
	b := must(broker.Start("127.0.0.1:0", "", options...))
	t.Cleanup(b.Close)
	return b.ListenAddrs()
}

// selfSigned returns the files of a certificate for loopback that is its own authority.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		return must(path, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	return write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))),
		write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))
}

var mechanisms = []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}

// loginLifetime is connections.max.reauth.ms, here and in scripts/kafka.sh.
const loginLifetime = 3 * time.Second

// secureBroker returns the settings, but for the mechanism, of a broker that demands TLS, a client
// certificate and a login. It is Apache Kafka if TEST_KAFKA_SECURE names the folder that scripts/kafka.sh filled.
func secureBroker(t *testing.T) config.Kafka {
	settings := config.Kafka{ConnectTimeout: time.Minute, User: "vera", Password: "correct horse"}
	if dir := os.Getenv("TEST_KAFKA_SECURE"); dir != "" {
		settings.Brokers = strings.Fields(string(must(os.ReadFile(filepath.Join(dir, "address")))))
		settings.CAFile, settings.CertFile, settings.KeyFile = filepath.Join(dir, "broker.crt"), filepath.Join(dir, "client.crt"), filepath.Join(dir, "client.key")
		return settings
	}
	serverCert, serverKey := selfSigned(t)
	settings.CAFile = serverCert
	settings.CertFile, settings.KeyFile = selfSigned(t)
	server := must(config.Kafka{CAFile: settings.CertFile, CertFile: serverCert, KeyFile: serverKey}.TLSConfig())
	server.ClientAuth, server.ClientCAs = tls.RequireAndVerifyClientCert, server.RootCAs
	options := []kfake.Opt{
		kfake.NumBrokers(1), kfake.EnableSASL(), kfake.GroupMinSessionTimeout(time.Second),
		kfake.BrokerConfigs(map[string]string{"connections.max.reauth.ms": fmt.Sprint(loginLifetime.Milliseconds())}),
		kfake.ListenFn(func(string, string) (net.Listener, error) {
			return tls.NewListener(expiringListener{must(net.Listen("tcp", "127.0.0.1:0"))}, server), nil
		}),
	}
	for _, mechanism := range mechanisms {
		options = append(options, kfake.Superuser(mechanism, settings.User, string(settings.Password)))
	}
	b := must(kfake.NewCluster(options...))
	t.Cleanup(b.Close)
	settings.Brokers = b.ListenAddrs()
	return settings
}

// expiringListener hangs up at a request on an expired login, as Apache Kafka does. kfake only announces the lifetime.
type expiringListener struct{ net.Listener }

type expiringConn struct {
	net.Conn
	expiry time.Time
}

func (l expiringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return expiringConn{conn, time.Now().Add(loginLifetime)}, err
}

func (c expiringConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if time.Now().After(c.expiry) {
		return 0, errors.Join(io.EOF, c.Close())
	}
	return n, err
}

func secureRig(t *testing.T, settings config.Kafka, logs *syncBuffer) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	name := rand.Text()
	r := &rig{T: t, ctx: ctx, logs: logs, in: name + ".in", out: name + ".out"}
	r.Cluster = must(Connect(ctx, settings, slog.New(slog.NewTextHandler(logs, &slog.HandlerOptions{Level: slog.LevelDebug}))))
	t.Cleanup(r.Close)
	return r
}

func TestAnExpiringLoginCausesNoRebalance(t *testing.T) {
	t.Parallel()
	settings := secureBroker(t)
	settings.SASL = "SCRAM-SHA-256"
	r := secureRig(t, settings, new(syncBuffer))
	r.publish("first", 0, 10, 0)
	var served atomic.Int64
	stop := r.startServe(ServeOptions{In: r.in, Out: r.out}, func(in arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
		served.Add(in.NumRows())
		return double(in)
	})
	r.awaitLog("joined the group")
	sent := int64(10)
	for end := time.Now().Add(2*loginLifetime + time.Second); time.Now().Before(end); sent += 10 {
		r.publish(fmt.Sprint(sent), sent, sent+10, 0)
		r.check(kafka.Sleep(r.ctx, loginLifetime/10))
	}
	r.await("every row", func() bool { return served.Load() >= sent })
	_ = stop()
	if joins := strings.Count(r.logs.String(), "joined the group"); joins != 1 || served.Load() != sent {
		t.Errorf("joined %d times, and served %d rows of %d:\n%s", joins, served.Load(), sent, r.logs)
	}
}

func TestSecureConnections(t *testing.T) {
	t.Parallel()
	right := secureBroker(t)
	logs := new(syncBuffer)
	log := slog.New(slog.NewTextHandler(logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	refused := func(settings config.Kafka, advice string) {
		t.Helper()
		_, err := Connect(t.Context(), settings, log)
		if !kafka.IsFatal(err) || !strings.Contains(config.Explain(err), advice) || strings.Contains(err.Error(), "horse") {
			t.Errorf("got %v, want a refusal with %q", err, advice)
		}
	}
	for _, right.SASL = range mechanisms {
		// Serve needs both of kafka-go's kinds of connection.
		r := secureRig(t, right, logs)
		r.publish("a", 0, 10, 0)
		if s := must(r.Serve(r.ctx, ServeOptions{In: r.in, Out: r.out, ReadOptions: ReadOptions{Drain: true}}, double)); s.Rows != 10 {
			t.Errorf("%s: %+v", right.SASL, s)
		}
		wrong := right
		wrong.Password = "wrong horse"
		refused(wrong, "password")
	}
	wrong := right
	wrong.CAFile = right.CertFile
	refused(wrong, "--tls-ca")
	wrong = right
	wrong.CertFile, wrong.KeyFile = "", ""
	refused(wrong, "--tls-cert")
	if strings.Contains(logs.String(), "horse") {
		t.Error("a password is in the log")
	}
}

func TestUnusableBrokerIsNamed(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(nil)
	defer web.Close()
	stopped := must(broker.Start("127.0.0.1:0", ""))
	gone := stopped.ListenAddrs()
	stopped.Close()
	for name, brokers := range map[string][]string{
		"stopped": gone, "not Kafka": {web.Listener.Addr().String()}, "wants a login": startBroker(t, kfake.EnableSASL()),
	} {
		_, err := Connect(t.Context(), config.Kafka{Brokers: brokers, ConnectTimeout: 200 * time.Millisecond}, nil)
		if err == nil || !strings.Contains(err.Error(), "cannot reach Kafka at "+brokers[0]) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAMissingRequestVersionIsToldFromAnOldKafka(t *testing.T) {
	t.Parallel()
	without := func(request kmsg.Key, newest int16) *kversion.Versions {
		versions := kversion.V3_8_0()
		versions.SetMaxKeyVersion(request.Int16(), newest)
		return versions
	}
	for want, versions := range map[string]*kversion.Versions{
		"is Apache Kafka 2.8, .*Kafka 3.1 or newer":                            kversion.V2_8_0(),
		"is Apache Kafka 3.0, .*Kafka 3.1 or newer":                            kversion.V3_0_0(),
		`lacks Fetch version 13 \(it offers . to 11\)\..*compatible service`:   without(kmsg.Fetch, 11),
		`lacks Metadata version 12 \(it offers 0 to 9\)\..*compatible service`: without(kmsg.Metadata, 9),
		`lacks DescribeConfigs version 1 \(it offers none\)`:                   without(kmsg.DescribeConfigs, -1),
	} {
		for _, settings := range []config.Kafka{
			{Brokers: startBroker(t, kfake.MaxVersions(versions))},
			{Brokers: startBroker(t, kfake.MaxVersions(versions), kfake.EnableSASL()), SASL: "plain", User: "vera", Password: "any"},
		} {
			if _, err := Connect(t.Context(), settings, nil); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func TestConnectWaitsForABrokerThatIsStarting(t *testing.T) {
	t.Parallel()
	early := must(broker.Start("127.0.0.1:0", ""))
	address := early.Address()
	early.Close()
	late := make(chan *broker.Broker, 1)
	time.AfterFunc(100*time.Millisecond, func() { late <- must(broker.Start(address, "")) })
	r := &rig{T: t, ctx: t.Context(), Cluster: must(Connect(t.Context(), config.Kafka{Brokers: []string{address}}, nil)), in: "in"}
	defer (<-late).Close()
	defer r.Close()
	r.publish("a", 0, 10, 0)
}
